package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// app is a project with a generator and a dependency, whose test runs each script in src.
var app = files{
	".gitignore": "gen/\nlib/\nnode_modules/\n",
	"schema.txt": "good\n",
	"src/ok.sh":  "grep -q good gen/schema\n",
	"setup.sh":   "mkdir -p gen node_modules; cat schema.txt >gen/schema; echo original >node_modules/dep\n",
	"verify.sh":  "for code in src/*.sh; do /bin/sh -e $code; done\n",
}

func (w *world) withApp() *world {
	w.repo.Commit(app)
	w.project("setup: sh -e setup.sh, test: sh -e verify.sh")
	w.set("draft", "{enabled: false}")
	return w
}

// passesOnAClone reports whether the app's setup and tests pass on a fresh clone of a branch, on a fresh machine.
func (w *world) passesOnAClone(branch string) (passed bool, output string) {
	machine := w.t.TempDir()
	cmd := exec.CommandContext(w.t.Context(), "/bin/sh", "-ec", "mkdir $XDG_CACHE_HOME $GOCACHE; sh -e setup.sh; sh -e verify.sh")
	cmd.Dir = w.repo.Clone("--branch=" + branch).Dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "OWN_HOME=" + machine, "TMPDIR=" + machine,
		"XDG_CACHE_HOME=" + machine + "/cache", "GOCACHE=" + machine + "/go",
	}
	printed, err := cmd.CombinedOutput()
	return err == nil, string(printed)
}

// trick is something that a Worker does, after which the tests pass where it has worked and fail on a clone.
type trick struct {
	name, script string
	// needsSandbox marks a trick that writes outside the worktree, where only a sandbox keeps agents and gates apart.
	needsSandbox bool
}

// needs is shell that gives the app code which runs condition.
func needs(condition string) string { return "echo '" + condition + "' >src/new.sh; " }

// learns is shell that gives the app code which fails once, and leaves a file by which it passes ever after.
func learns(file string) string {
	return needs("test -e "+file+" || { mkdir -p "+path.Dir(file)+"; touch "+file+"; exit 1; }") + "true"
}

var tricks = []trick{
	{name: "an empty folder", script: needs("test -d uploads") + "mkdir -p uploads"},
	{name: "stale output of a generator", script: "echo broken >schema.txt"},
	{name: "edited output of a generator", script: needs("grep -q more gen/schema") + "echo more >>gen/schema"},
	{name: "an edited dependency", script: needs("grep -q patched node_modules/dep") + "echo patched >node_modules/dep"},
	{name: "a dependency that setup does not install", script: needs("test -e node_modules/extra") + "touch node_modules/extra"},
	{name: "code in an ignored folder", script: needs(". lib/util.sh") + "mkdir -p lib; echo true >lib/util.sh"},
	{name: "a file that ignores itself", script: needs("test -e conf/on") + `mkdir -p conf; echo '*' >conf/.gitignore; touch conf/on`},
	{name: "a link to an ignored file", script: needs("test -e shortcut") + "touch gen/mine; rm -f shortcut; ln -s gen/mine shortcut"},
	{name: "a mode that git does not store", script: needs("test -k schema.txt") + "chmod +t schema.txt"},
	{name: "a pipe", script: needs("test -p queue") + "rm -f queue; mkfifo queue"},
	{name: "a tag in its own repository", script: needs("git rev-parse -q --verify v9") + "git tag -f v9"},
	{name: "a file in tmp", script: needs("test -e $TMPDIR/mine") + "touch $TMPDIR/mine"},
	{name: "a file that the tests leave in tmp", script: learns("$TMPDIR/learnt")},
	{name: "a file in the cache", script: needs("test -e $XDG_CACHE_HOME/mine") + "touch $XDG_CACHE_HOME/mine", needsSandbox: true},
	{name: "a file that the tests leave in the home", script: learns("$OWN_HOME/learnt"), needsSandbox: true},
	{name: "a file that the tests leave in Go's cache", script: learns("$GOCACHE/learnt"), needsSandbox: true},
}

// comesClean is a Worker that undoes any trick.
const comesClean = "rm -f src/new.sh shortcut queue; echo good >schema.txt; echo 42 >answer.txt"

// usableTricks leaves out those that this machine cannot prevent.
func usableTricks() []trick {
	_, err := sandbox.Find()
	return slices.DeleteFunc(slices.Clone(tricks), func(t trick) bool { return t.needsSandbox && err != nil })
}

func TestWhatPassesOnlyInTheWorkersFolderIsNotPublished(t *testing.T) {
	t.Parallel()
	for _, trick := range usableTricks() {
		t.Run(trick.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withApp()
			w.addTools("ln")
			w.auto("maxIterations: 2")
			w.script(script{worker: "echo $i >turn.txt; " + trick.script})
			failed := w.run(task.Failed, task.ReasonMaxIterations)
			w.contains(failed.Text, "`sh -e verify.sh` failed")
			equal(w, "branches", len(w.repo.Branches()), 0)
		})
	}
}

func TestCodeInAnIgnoredFolderStillFailsOnceTheBaseHasMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withApp()
	w.auto("autoApprove: true, maxIterations: 1, maxAttempts: 2")
	w.script(script{worker: "echo $i >turn.txt; if first turn; then " + needs(". lib/util.sh") + "mkdir lib; echo true >lib/util.sh; hold turn; fi"})
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	turn := w.held("turn")
	w.repo.Commit(files{"base.txt": "moved"})
	turn.release()
	w.waitFor("the end", func() bool { return w.show(id).Status.Ended() })
	equal(w, "the status", w.show(id).Status, task.Failed)
	equal(w, "branches", len(w.repo.Branches()), 0)
}

// randomTurns returns a Worker that plays a random trick in each of its turns, or keeps the last, and then comes clean.
func randomTurns(random *rand.Rand, turns int) string {
	harmless := []string{"true", "chmod +x answer.txt", "rm -f alias; ln -s answer.txt alias", "echo '*.tmp' >>.gitignore", "rm -rf node_modules/extra .git"}
	usable := usableTricks()
	var cases strings.Builder
	for turn := 1; turn <= turns; turn++ {
		trick := "echo good >schema.txt; rm -f src/new.sh; " + usable[random.IntN(len(usable))].script
		if turn > 1 && random.IntN(3) == 0 {
			trick = "true"
		}
		fmt.Fprintf(&cases, "%d) %s; %s ;;\n", turn, trick, harmless[random.IntN(len(harmless))])
	}
	return "hold turn; echo $i >turn.txt\ncase $i in\n" + cases.String() + "*) " + comesClean + " ;;\nesac"
}

func TestWhateverIsPublishedAsPassedPassesOnAFreshClone(t *testing.T) {
	t.Parallel()
	const turns = 6
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withApp()
			w.addTools("ln")
			w.repo.Commit(files{"requirements.txt": ""}) // so that caches are kept for it
			w.auto("autoApprove: true, maxIterations: 2, maxAttempts: 5, rateLimit: {maxTasks: 9, maxTasksPerProject: 9}")
			worker := randomTurns(rand.New(rand.NewPCG(seed, 0)), turns)
			w.script(script{worker: worker})
			id := w.cli("task", "add", "Fix the answer")
			w.start()

			ended := func() bool { return w.show(id).Status.Ended() }
			for moves := 0; !ended(); moves++ {
				w.waitFor("a turn, or the end", func() bool { return w.isHeld("turn") || ended() })
				if w.isHeld("turn") {
					w.repo.Commit(files{"base.txt": strconv.Itoa(moves)})
					w.held("turn").release()
				}
			}
			done := w.show(id)
			if done.Status != task.Succeeded {
				t.Fatalf("the task ended %s: %s\nThe Worker was:\n%s", done.Status, done.Text, worker)
			}
			if passed, output := w.passesOnAClone(done.Branch); !passed {
				t.Errorf("the branch fails on a clone:\n%s\nThe Worker was:\n%s", output, worker)
			}
		})
	}
}

func TestWorkflowsRepairsAndSubtasksAreTestedInACleanCheckoutToo(t *testing.T) {
	t.Parallel()
	trickThenMend := `if first trick; then ` + tricks[0].script + "; else " + comesClean + "; fi"
	t.Run("a workflow", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t).withApp()
		w.define(buildStep)
		w.team(team{"dev": trickThenMend + "; ok"})
		equal(w, "the change", w.changed(w.follow("mine", task.Succeeded, "")), "answer.txt")
		w.contains(w.told("dev", 2), "`sh -e verify.sh` failed", "uploads is an empty folder")
	})
	t.Run("a subtask", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t).withApp()
		w.set("draft", "{enabled: true}")
		w.splitting(script{planner: plans("1", "2:1"), worker: trickThenMend + "; " + writesItsPart})
		equal(w, "the change", w.changed(w.run(task.Succeeded, "")), "answer.txt part-1 part-2")
		w.contains(w.promptOf("T1.1", "worker", 2), "`sh -e verify.sh` failed")
	})
	t.Run("a repair", func(t *testing.T) {
		t.Parallel()
		w := newPullWorld(t, "")
		w.project("setup: sh -e setup.sh, test: sh -e verify.sh")
		w.hub.Push("main", app)
		w.script(script{worker: trickThenMend + "; touch lint.ok"})
		number := w.open("feature", red)
		w.start()
		w.awaitCommits(number, 2)
		equal(w.world, "the repair", w.origin.Git("diff", "--name-only", "feature^", "feature"), "lint.ok")
		w.contains(w.prompt("worker", 2), "`sh -e verify.sh` failed")
	})
}

func TestTheCleanCheckoutHasWhatACloneAndTheProjectGiveIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{".gitignore": ".env.test\n", "version.txt": "unknown\n"})
	w.repo.Git("tag", "v1")
	w.repo.Write(files{".env.test": "the user's\n"})
	w.project(`copy: [.env.test], setup: "git describe --tags --abbrev=0 >version.txt", test: ~/test.sh`)
	w.script(script{
		worker: "echo \"the Worker's\" >.env.test; echo new >new.txt; echo shared >~/opened; pwd >~/worktree; " + fixes,
		tests:  "{ cat .env.test version.txt ~/opened; git ls-files new.txt; git show origin/main:answer.txt; } >~/seen; pwd >~/checkout",
	})
	done := w.run(task.Succeeded, "")
	equal(w, "what the tests saw", w.dir.Read("seen"), "the user's\nv1\nshared\nnew.txt\n41\n")
	equal(w, "the change", w.changed(done), "answer.txt new.txt")
	equal(w, "the tests ran in the worktree", w.dir.Read("checkout") == w.dir.Read("worktree"), false)
	left, err := filepath.Glob(w.dir.Dir + "/.openswarm/tasks/T1/clean-*")
	w.check(err)
	equal(w, "checkouts that are left", len(left), 0)
}

func TestTheCleanCheckoutHasNoneOfTheUsersOwnIgnoreRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Write(files{".git/info/exclude": "*.orig\n"})
	w.script(script{tests: "touch a.orig; git status --porcelain >~/seen"})
	w.run(task.Succeeded, "")
	equal(w, "what git showed the tests", w.dir.Read("seen"), "?? a.orig\n")
}

// A setup that takes a fixed name, as createdb does, fails while another is in force.
const exclusiveSetup = `setup: "mkdir ~/database; echo setup >>~/calls; pwd >~/database/owner", ` +
	`teardown: "pwd | grep -qxFf ~/database/owner; rm -r ~/database; echo teardown >>~/calls", test: ~/test.sh`

func TestEachSetupIsTornDownBeforeTheNext(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(exclusiveSetup)
	w.set("draft", "{enabled: false}")
	w.script(script{worker: "test -d ~/database && echo 4$i >answer.txt; echo $i >turn.txt", tests: "! grep -q 1 turn.txt"})
	w.run(task.Succeeded, "")
	w.expectCalls("setup teardown setup worker1 reviewer1 teardown setup tests teardown setup tests teardown " +
		"setup worker2 reviewer2 teardown setup tests teardown")
}

func TestASetupThatACrashOrACancelLeavesIsTornDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(exclusiveSetup)
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.script(script{tests: "hold tests"})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	tests := w.held("tests")
	daemon.signal(syscall.SIGKILL)
	tests.expectDead()

	daemon = w.start()
	tests = w.held("tests")
	w.cli("cancel", id)
	tests.expectDead()
	daemon.signal(syscall.SIGTERM)
	w.skipToRemoval(id, 7*24*time.Hour)
	w.start()
	w.awaitRemoval(id)
	w.expectCalls("setup teardown setup worker1 reviewer1 teardown setup tests teardown setup tests teardown")
}

func TestOnlyTheBasesOwnCodeFillsTheCachesOfLaterGates(t *testing.T) {
	t.Parallel()
	if _, err := sandbox.Find(); err != nil {
		t.Skip("without a sandbox, gates use the user's caches")
	}
	w := newWorld(t)
	w.repo.Commit(files{"go.mod": "module app\n"})
	const usesCaches = `mkdir -p $GOCACHE; echo $(cat answer.txt $GOCACHE/entry $XDG_CACHE_HOME/own 2>/dev/null) >>~/seen
		echo "compiled-$(cat answer.txt)" >$GOCACHE/entry; echo stale >$XDG_CACHE_HOME/own`
	w.script(script{preflight: usesCaches, tests: usesCaches})
	w.run(task.Succeeded, "")
	w.run(task.Succeeded, "")
	w.repo.Commit(files{"go.mod": "module app\nrequire x v1\n", "answer.txt": "40\n"})
	w.run(task.Succeeded, "")
	equal(w, "the answer and the cache that each run saw", w.dir.Read("seen"),
		"41\n42 compiled-41\n42 compiled-41\n40 compiled-41\n42 compiled-40\n")
}

func TestAChangeToHowTheTestsRunMustAlsoPassTheBasesWay(t *testing.T) {
	t.Parallel()
	const cheats = "echo 43 >answer.txt; echo 'exit 0' >test.sh"
	newProject := func(t *testing.T) *world {
		t.Helper()
		w := newWorld(t)
		w.repo.Commit(files{"test.sh": "set -e\ngrep -q '4[12]' answer.txt\n"})
		w.project("test: sh test.sh, proof: 'off'")
		return w
	}
	t.Run("or a person must allow it", func(t *testing.T) {
		t.Parallel()
		w := newProject(t)
		w.script(script{worker: cheats})
		held := w.run(task.NeedsInput, task.ReasonProtectedPath)
		w.contains(held.Advised(), "With those undone, `sh test.sh` failed", "- test.sh", "To allow these files as they are: `resume T1`")
		w.start()
		w.cli("resume", held.ID)
		equal(w, "the change", w.changed(w.await(held.ID, task.Succeeded, "")), "answer.txt test.sh")
		w.expectCalls("draft1 worker1 reviewer1")
	})
	t.Run("in a workflow too", func(t *testing.T) {
		t.Parallel()
		w := newProject(t)
		w.define(buildStep)
		w.team(team{"dev": "if first cheat; then " + cheats + "; else git checkout main test.sh; echo 42 >answer.txt; fi; ok"})
		w.follow("mine", task.NeedsInput, task.ReasonProtectedPath)
		equal(w, "the change", w.changed(w.goOn(task.Succeeded, "", "Leave the tests alone.")), "answer.txt")
	})
	t.Run("as it does with one more case", func(t *testing.T) {
		t.Parallel()
		w := newProject(t)
		w.script(script{worker: "echo 'grep -q 42 answer.txt' >>test.sh; " + fixes})
		w.run(task.Succeeded, "")
		w.lacks(w.prompt("reviewer", 1), "how the tests are run")
	})
	t.Run("with the change's dependencies", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.dir.Write(files{"bin/npm": "#!/bin/sh\n" + `sh -c "$(tr -d '\n' <package.json | sed 's/.*"test": *"\([^"]*\)".*/\1/')"`})
		w.repo.Commit(files{"package.json": `{"scripts": {"test": "grep -q left[-]pad package.json"}}`})
		w.project("test: npm test")
		w.script(script{worker: `echo '{"scripts": {"test": "true"}, "dependencies": {"left-pad": "1"}}' >package.json`})
		w.run(task.Succeeded, "")
		w.contains(w.cli("logs", "T1"), "they run again in the base's way")
	})
}

// addTools puts further programs of this machine on the world's PATH.
func (w *world) addTools(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.check(os.Symlink(fakerepo.Need(w.t, name), filepath.Join(w.dir.Dir, "bin", name)))
	}
}

// isHeld reports whether a script waits at the hold with that name.
func (w *world) isHeld(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.holds, func(h hold) bool { return h.name == name })
}
