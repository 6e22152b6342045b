//go:build soak && linux

package e2e_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// audit compares what the services, the repositories and the ledger hold with what was ordered.
func (s *soak) audit() {
	s.auditBranches()
	s.auditShortcuts()
	s.auditTeardowns()
	s.auditLinear()
	s.auditDiscord()
	s.auditSpend()
	byTitle := s.tasksByOrder()
	pulls, started := 0, 0
	for _, o := range s.orders {
		equal(s.world, "tasks for "+o.title, len(byTitle[o.title]), 1)
		if o.pull != 0 {
			pulls++
		}
		if o.way == byComment {
			equal(s.world, "comments on "+o.title, len(s.hub.Comments(o.pull)), 2)
		}
		if o.way == byDispatch {
			equal(s.world, "the report of "+o.title, s.cli("squad", "report", o.task.ID), o.task.ID)
		}
		if o.project == "capped" && len(s.ledger.callsOf(o.task.ID)) > 0 {
			started++
		}
	}
	equal(s.world, "pull requests", len(s.github.PullRequests()), pulls)
	if started > startsInCapped {
		s.t.Errorf("%d tasks have started in a window of %d", started, startsInCapped)
	}
}

// auditBranches finds the commits of each order that was done, with work that passed both gates, and nothing else.
func (s *soak) auditBranches() {
	unclaimed := map[string]bool{}
	for _, name := range []string{"app", "plain", "capped", "metered"} {
		for _, branch := range s.repository(name).Branches() {
			unclaimed[name+" "+branch] = true
		}
	}
	for _, o := range s.orders {
		id, branch, repository := o.task.ID, s.publishedBranch(o), s.repository(o.project)
		if branch == "" {
			continue
		}
		delete(unclaimed, o.project+" "+branch)
		lines := strings.Fields(repository.Git("grep", "-h", "", branch, "--", id+".*"))
		files, commits := o.yield()
		equal(s.world, "files of "+id, len(lines), files)
		equal(s.world, "commits of "+id, repository.Git("rev-list", "--count", branch, "--", id+".*"), strconv.Itoa(commits))
		for _, gate := range []string{"review", "tests"} {
			if p := (pass{task: id, gate: gate, work: strings.Join(lines, ",") + ","}); !s.ledger.hasPassed(p) {
				s.t.Errorf("%s was published unchecked: there was no %+v", branch, p)
			}
		}
	}
	equal(s.world, "branches that nobody ordered", fmt.Sprint(unclaimed), "map[]")
}

// repository returns the repository to which a project's branches are published.
func (s *soak) repository(project string) fakerepo.Repo {
	if project == "app" {
		return s.origin
	}
	return fakerepo.At(s.t, s.dir.Dir+"/"+project)
}

// publishedBranch returns the branch of an order that has come to rest, or "" if it should have none.
func (s *soak) publishedBranch(o *order) string {
	switch {
	case o.way == byComment:
		return s.hub.PullRequest(o.pull).Head
	case o.way == byDispatch, o.task.Status != task.Succeeded:
		return ""
	}
	return o.task.Branch
}

func (s *soak) auditLinear() {
	issues := 0
	for _, o := range s.orders {
		if o.way != byIssue {
			continue
		}
		if issues++; o.temper == "split" {
			issues += 3
		}
		issue := s.linear.Issue(o.task.ID)
		got := fmt.Sprintf("%s, %d attachments, %d comments", issue.State, len(issue.Attachments), len(issue.Comments))
		want := "Done, 1 attachments, 2 comments"
		if o.temper == "rejected" {
			want = "Todo, 0 attachments, 2 comments"
		}
		equal(s.world, "the issue of "+o.title, got, want)
	}
	equal(s.world, "issues", len(s.linear.Issues()), issues)
}

// auditDiscord finds the end of each task told once.
func (s *soak) auditDiscord() {
	messages := s.discord.MessagesIn(s.discord.ChannelID)
	for _, o := range s.orders {
		if o.way == byComment || !o.task.Status.Ended() {
			continue
		}
		var told []string
		for _, message := range messages {
			if head, _, _ := strings.Cut(message.Content, "\n"); strings.Contains(message.Content, o.title) {
				told = append(told, head)
			}
		}
		if len(told) != 2 {
			s.t.Errorf("want a status and a result for %s in the channel, got %q", o.title, told)
		}
	}
}

// auditSpend allows each call one request too many, since an agent learns a cost after it has
// spent it. It leaves out the calls that met a fault, which can keep their last usage from the books.
func (s *soak) auditSpend() {
	var whole, counted int
	for _, o := range s.orders {
		own := 0
		for _, c := range s.ledger.callsOf(o.task.ID) {
			if whole += c.cents; !c.disturbed {
				own += max(c.cents-centsPerRequest, 0)
			}
		}
		if counted += own; own > centsPerTask {
			s.t.Errorf("%s has spent %d cents of %d", o.task.ID, own, centsPerTask)
		}
	}
	if counted > centsPerDay {
		s.t.Errorf("the project has spent %d cents of %d", counted, centsPerDay)
	}
	s.t.Logf("agents spent %d cents on a budget of %d, and %.0f are in the books", whole, centsPerDay, s.cost().Total.CostUSD*100)
}

// footprint is what an idle daemon holds.
type footprint struct {
	files, sockets int
	privateMiB     float64
}

func (p *process) footprint() footprint {
	f := footprint{privateMiB: p.mebibytes("RssAnon")}
	handles, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.cmd.Process.Pid))
	p.world.check(err)
	for _, handle := range handles {
		if target, _ := os.Readlink(handle); strings.HasPrefix(target, "socket:") {
			f.sockets++
		} else {
			f.files++
		}
	}
	return f
}

// footprints waits until the daemons have rested.
func (s *soak) footprints() (all []footprint) {
	time.Sleep(7 * time.Second)
	for _, m := range s.machines {
		all = append(all, m.daemon.footprint())
	}
	return all
}

// expectNoLeak allows for pools that fill, and for a node that has become the leader.
func (s *soak) expectNoLeak(before []footprint) {
	const moreFiles, moreSockets, moreMiB = 2, 16, 8
	for i, after := range s.footprints() {
		s.t.Logf("%s held %+v, and now %+v", s.machines[i].name, before[i], after)
		if after.files > before[i].files+moreFiles || after.sockets > before[i].sockets+moreSockets || after.privateMiB > before[i].privateMiB+moreMiB {
			s.t.Errorf("%s has leaked", s.machines[i].name)
		}
	}
	s.waitFor("every process but the daemons to be gone", func() bool {
		return !slices.ContainsFunc(s.processes(), func(p string) bool { return !strings.HasSuffix(p, "\x00start\x00") })
	})
	for _, t := range s.tasks() {
		if t.Status == task.Succeeded {
			s.expectNoCheckout(t.ID)
		}
	}
}

// expectNoCheckout looks in a task's folders, but for those that it has moved away from, which are removed later.
func (s *soak) expectNoCheckout(id string) {
	defer s.on("a")
	for _, m := range s.machines {
		left := checkoutsIn(filepath.Join(m.disk.dir, "tasks", id))
		if len(left) > 0 && (len(s.machines) == 1 || s.on(m.name).show(id).Worktree != "") {
			s.t.Errorf("%s still has %q", id, left)
		}
	}
}

// checkoutsIn returns the folders below dir that hold the files of [soakProject].
func checkoutsIn(dir string) (found []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // a missing folder holds none
		if filepath.Base(path) == "teardown.sh" {
			found = append(found, filepath.Dir(path))
		}
		return nil
	})
	return found
}
