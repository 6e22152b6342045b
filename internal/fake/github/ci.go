package fakegithub

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

type ci struct {
	script     string
	holds      int
	unfinished int
	logPadding int64
}

// CIRun is a workflow run as it stands.
type CIRun struct {
	ID int64
	// Branch is empty for one from [Repository.AddWorkflowRun].
	SHA, Branch string
	Attempt     int
	// Conclusion is empty while it goes on.
	Conclusion string
}

// SetCI runs script with sh -e in a checkout of every branch now, and of each head
// that is pushed later, as the job [CIJob]. Its environment is PATH, HOME, CI,
// GITHUB_SHA, GITHUB_REF_NAME and GITHUB_RUN_ATTEMPT. An empty script turns CI off.
func (repo *Repository) SetCI(script string) {
	repo.act(func() {
		repo.ci.script = script
		for _, branch := range slices.Sorted(maps.Keys(repo.heads)) {
			repo.startCI(branch)
		}
	})
}

// HoldCI keeps the runs and reruns that have not started in progress, until release is called.
func (repo *Repository) HoldCI() (release func()) {
	repo.act(func() { repo.ci.holds++ })
	return sync.OnceFunc(func() { repo.act(func() { repo.ci.holds-- }) })
}

// AwaitCI returns once no script is running or held.
func (repo *Repository) AwaitCI() {
	repo.act(func() {})
	repo.server.await(repo.server.t.Context(), func() bool { return repo.ci.unfinished == 0 })
}

// Runs returns the workflow runs, oldest first.
func (repo *Repository) Runs() []CIRun {
	repo.server.mu.Lock()
	defer repo.server.mu.Unlock()
	var runs []CIRun
	for _, r := range repo.runs {
		runs = append(runs, CIRun{ID: r.id, SHA: r.sha, Branch: r.branch, Attempt: r.attempt, Conclusion: r.conclusion()})
	}
	return runs
}

func (repo *Repository) startCI(branch string) {
	if repo.ci.script == "" {
		return
	}
	workflow := WorkflowRun{Jobs: []Job{{Name: CIJob}}}
	if strings.Contains(branch, ":") {
		workflow.Event = "pull_request"
	}
	r := repo.addRun(repo.heads[branch], workflow)
	r.branch, r.script = branch, repo.ci.script
	r.execute()
}

// execute ends the run's one job in the background.
func (r *run) execute() {
	s, j := r.repo.server, r.jobs[0]
	r.repo.ci.unfinished++
	s.background(func(ctx context.Context) {
		if !s.await(ctx, func() bool { return r.repo.ci.holds == 0 }) {
			return
		}
		output, exitCode, err := j.runScript(ctx)
		if err != nil && ctx.Err() == nil {
			s.t.Errorf("run CI on %s: %v", r.branch, err)
		}
		s.update(func() {
			j.Output, j.exitCode, j.Conclusion = output, exitCode, "success"
			if exitCode != 0 {
				j.Conclusion = "failure"
			}
			r.repo.ci.unfinished--
			r.announce()
		})
	})
}

func (j *job) runScript(ctx context.Context) (output string, exitCode int, err error) {
	r, s := j.run, j.run.repo.server
	dir, err := os.MkdirTemp(s.root, "ci")
	if err != nil {
		return "", -1, err
	}
	checkout := dir + "/checkout"
	_, cloneErr := s.git(nil, "clone", "--quiet", "--shared", "--no-checkout", "--template=", r.repo.Dir, checkout)
	_, checkoutErr := s.git(nil, "-C", checkout, "checkout", "--quiet", "--detach", r.sha)
	if err := errors.Join(cloneErr, checkoutErr); err != nil {
		return "", -1, err
	}
	cmd := exec.CommandContext(ctx, "sh", "-ec", r.script)
	cmd.Dir, cmd.Env = checkout, append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "CI=true",
		"GITHUB_SHA=" + r.sha, "GITHUB_REF_NAME=" + r.branch, "GITHUB_RUN_ATTEMPT=" + strconv.Itoa(j.attempt),
	}, gitEnv...)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 10*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	printed, err := cmd.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		err = nil
	}
	return string(printed), cmd.ProcessState.ExitCode(), err
}
