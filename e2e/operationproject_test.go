package e2e_test

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// readsProject reports the branch and the answer of its copy, or that it has none.
	readsProject = `if [ -d project ]; then echo "$(git -C project branch --show-current) $(cat project/answer.txt)"
		else echo none; fi >report.html; claim completed`
	choosesReview = `echo '{"squad": "code-review", "references": [], "reason": "It is a review."}'`
)

// reportOf dispatches from the command line, and returns the report.
func (w *world) reportOf(args ...string) string {
	w.t.Helper()
	return w.cli("squad", "report", w.operate(squad.Completed, append([]string{"Review it"}, args...)...).ID)
}

// in has programs run in another folder, until the returned function is called.
func (w *world) in(dir string) (leave func()) {
	before := w.repo
	w.repo = fakerepo.At(w.t, dir)
	return func() { w.repo = before }
}

func TestAReviewReadsACopyOfTheClientsProject(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{classifier: choosesReview, operator: `cd project
		{ git branch --show-current; git log --format=%s main..; git diff; cat new.txt .env .git/config; } >../report.html
		git -c user.name=A -c user.email=a@example.com commit -qam Spoilt && git branch -qD main && echo "wrote its copy" >>../report.html
		cat "$CHECKOUT/.env" >>../report.html; cd ..; claim completed`})
	w.needsDefaultSandbox()
	w.env = append(w.env, "CHECKOUT="+w.repo.Dir)
	w.set("adapters", "{command: {argv: [~/agent.sh], env: [CHECKOUT]}}")
	w.repo.Git("remote", "add", "origin", "https://me:private@example.invalid/app")
	w.repo.Git("checkout", "-b", "feature")
	w.repo.Write(files{".gitignore": ".env\n", "docs/a.md": ""})
	w.repo.Git("add", ".")
	w.repo.Git("commit", "-m", "Begin the feature")
	w.repo.Write(files{"answer.txt": "42\n", "new.txt": "Brand new.\n", ".env": "KEY=private\n"})
	before := w.repo.Git("status", "--porcelain") + w.repo.Git("for-each-ref")

	leave := w.in(w.repo.Dir + "/docs")
	c := w.connect()
	leave()
	for _, to := range []string{"code-review", ""} {
		o := c.await(c.dispatch("Review my changes", to), squad.Completed)
		report := c.call("openswarm_report", arguments{"id": o.ID})
		w.contains(report, "feature\nBegin the feature\n", "-41\n+42\n", "Brand new.", "wrote its copy")
		w.lacks(report, "private")
		equal(w, "its project", o.Project, w.repo.Dir)
		w.contains(w.inFolder(o.ID, "AGENTS.md"), "`project/`")
		equal(w, "the copy afterwards", w.inFolder(o.ID, "project/answer.txt"), "")
	}
	equal(w, "the checkout", w.repo.Git("status", "--porcelain")+w.repo.Git("for-each-ref"), before)
}

func TestWhichProjectAnOperationGets(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: readsProject})
	other := fakerepo.NewIn(t, w.dir.Dir+"/other", files{"answer.txt": "7\n"})
	w.set("projects", "[{name: app, path: ~/my app}, {name: other, path: ~/other}]")
	linked := w.dir.Dir + "/linked"
	w.repo.Git("worktree", "add", "-b", "side", linked)
	for _, c := range []struct{ dir, args, want string }{
		{w.repo.Dir, "--squad research", "none"},
		{w.repo.Dir, "", "none"},
		{w.repo.Dir, "--squad code-review --project none", "none"},
		{w.repo.Dir, "--project OTHER", "main 7"},
		{w.repo.Dir, "--squad research --project .", "main 41"},
		{w.dir.Dir, "--squad code-review", "none"},
		{w.dir.Dir, "--squad code-review --project ~/other/", "main 7"},
		{linked, "--squad code-review", "side 41"},
		{linked, "--squad research --project app", "side 41"},
	} {
		leave := w.in(c.dir)
		equal(w, c.args+" in "+c.dir, w.reportOf(strings.Fields(c.args)...), c.want)
		leave()
	}

	// What was found in one project reaches no operation that reads another, or has the web in place of one.
	ops := slices.Clone(w.connect("--mcp-only").operations(nil).Operations)
	for _, o := range ops {
		for _, id := range o.Referenced() {
			if earlier := ops[slices.IndexFunc(ops, func(e squad.Operation) bool { return e.ID == id })]; earlier.Project != "" {
				equal(w, "the project of a reference", earlier.Project, o.Project)
			}
		}
	}
	equal(w, "references on the same project", len(w.operate(squad.Completed, "Again", "--squad", "code-review", "--project", other.Dir).References), 3)
}

func TestAProjectThatIsNotAllowedIsNotCopied(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{classifier: choosesReview, operator: readsProject})
	stranger := fakerepo.NewIn(t, w.dir.Dir+"/stranger", files{"answer.txt": "7\n"})
	const advice = "autonomous.allowedProjects"
	w.fails(2, []string{"squad", "dispatch", "x", "--project", stranger.Dir}, stranger.Dir+" is not an allowed project", advice)
	w.fails(2, []string{"squad", "dispatch", "x", "--project", "ap"}, `"ap"`, "name one of the projects: app")
	w.fails(2, []string{"squad", "dispatch", "x", "--project", "./nowhere"}, "neither an allowed project nor")
	w.in(stranger.Dir)
	w.fails(2, []string{"squad", "dispatch", "x", "--squad", "code-review"}, advice, `the project "none"`)
	equal(w, "a squad that needs none", w.reportOf("--squad", "research"), "none")

	// Only the classifier's choice shows that this one needs it.
	waiting := w.operate(squad.Queued, "Review it")
	w.contains(w.cli("why", waiting.ID), advice, "resume "+waiting.ID)
	w.auto("allowedProjects: [~/stranger]")
	w.cli("resume", waiting.ID)
	w.start()
	w.await(waiting.ID, task.Succeeded, "")
	equal(w, "the report", w.cli("squad", "report", waiting.ID), "main 7")
}

func TestAClientsRootsSayWhereItWorks(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			w := newSquadWorld(t, squadScript{operator: readsProject})
			other := fakerepo.NewIn(t, w.dir.Dir+"/other", files{"answer.txt": "7\n"})
			w.set("projects", "[{name: app, path: ~/my app}, {name: other, path: ~/other}]")
			editor := mcp.NewClient(&mcp.Implementation{Name: "editor", Version: "1"}, nil)
			editor.AddRoots(&mcp.Root{URI: (&url.URL{Scheme: "file", Path: w.repo.Dir}).String()}) //nolint:staticcheck // Editors still have roots.
			leave := w.in(other.Dir)
			c := w.connectAs(editor, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
			leave()
			id := c.await(c.dispatch("Review it", "code-review"), squad.Completed).ID
			equal(w, "the report", c.call("openswarm_report", arguments{"id": id}), "main 41\n")
			equal(w, "a task's project", decode[task.Task](w, c.call("openswarm_task_add", arguments{"title": "x"})).Project, "app")
		})
	}
}

func TestASchedulesOperationsAndTheirHandOffsKeepItsProject(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: readsProject + `; ! grep -q Nightly OPERATION.md || ! first handoff || {
		swat swat_dispatch '{"brief": "Pry", "project": "other"}' >refused; swat swat_dispatch '{"brief": "Go on", "squad": "research"}'; }`})
	w.repo.Git("checkout", "-b", "release")
	w.repo.Commit(files{"answer.txt": "43\n"})
	w.repo.Git("checkout", "main")
	w.byAddress("baseBranch: release")
	c := w.connect()
	schedule := decode[squad.Schedule](w, c.call("swat_schedule_create", arguments{
		"brief": "Nightly", "squad": "code-review", "project": "app", "cron": "0 3 1 1 *", "immediate": true,
	}))
	w.contains(schedule.Project, "file://")
	w.waitFor("the hand-off", func() bool { return c.operations(nil).Counts[squad.Completed] == 2 })
	for _, o := range c.operations(nil).Operations {
		equal(w, "the report of "+o.Brief, w.cli("squad", "report", o.ID), "release 43")
		if o.Brief == "Nightly" {
			w.contains(w.inFolder(o.ID, "refused"), "no parameter of this tool")
		}
	}
}

func TestACancelledOperationLeavesNoCopy(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: "hold reviewer"})
	c := w.connect()
	id := c.dispatch("Review it", "code-review")
	w.held("reviewer")
	equal(w, "the copy meanwhile", w.inFolder(id, "project/answer.txt"), "41\n")
	c.call("swat_cancel", arguments{"operation_id": id})
	w.waitFor("the copy to go", func() bool {
		_, err := os.Stat(w.dir.Dir + "/.openswarm/operations/" + id + "/project")
		return os.IsNotExist(err)
	})
}
