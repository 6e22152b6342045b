package e2e_test

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// Each release has left an archive, made by `make fixture`, of a home in which its daemon was
// killed. Beside the data directory, it has these files.
const (
	releasesDir = "testdata/releases"

	releaseManifest = "release.json"
	releaseOrigin   = "origin.bundle"
	releaseDump     = "postgres.sql"
	// releaseCalls has a line for each call that an agent has finished.
	releaseCalls = "finished"
)

// releaseAddress names the project wherever its fake GitHub listens. Git is told to rewrite it.
const releaseAddress = "https://git.example/acme/app.git"

// release is what its program showed, and what the services held.
type release struct {
	Tasks  []control.Detail
	Logs   map[string]string
	Issues []fakelinear.Issue
	Pulls  []fakegithub.PullRequest
}

// releaseAgent plays every role. While there is a file ~/interrupt, it holds in the middle of each task that asks for that.
func releaseAgent() string {
	return shellHelpers + squadHelpers + `prompt=$(cat)
	told() { case $prompt in *"$1"*) ;; *) false ;; esac; }
	midway() { if [ -e ~/interrupt ] && told "Under way"; then hold midway; fi; }
	case $OPENSWARM_ROLE in
	draft) if told "in parts"; then ` + draftsLarge + `; else ` + drafts + `; fi ;;
	planner) ` + plans("1", "2:1") + ` ;;
	worker) echo "$id" >"$id.txt"; echo Done.
		if told "Make CI pass"; then touch lint.ok; elif told "Unclear" && [ "$i" = 1 ]; then echo "QUESTION: Which?"; fi ;;
	reviewer) case $id in *.1) ;; *) midway ;; esac
		if told "Impossible"; then verdict REJECT "It cannot be done."; else ` + approves + `; fi ;;
	builder) echo "$id" >"$id.txt"; echo "STATUS: done" ;;
	classifier) echo '{"squad": "research", "references": [], "reason": "It is a question."}' ;;
	operator) if [ "$i" = 1 ]; then echo "$id" >notes.md; else prompt=$(cat OPERATION.md); midway; cat notes.md >report.html; claim completed; fi ;;
	*) midway; echo "$id" >"$id.$OPENSWARM_ROLE"; echo "STATUS: done" ;;
	esac
	echo "$id $OPENSWARM_ROLE $i" >>~/` + releaseCalls
}

// asInARelease gives a world the services and the config with which the archives are made and opened.
func (w *world) asInARelease() pullWorld {
	p := pullWorld{world: w.withAllServices(), hub: w.github.Repository("acme/app")}
	p.hub.SetPermission("maintainer", "write")
	p.hub.SetCI(lints)
	p.processor("")
	w.dir.Write(files{"agent.sh": releaseAgent(), ".gitconfig": fmt.Sprintf("[url %q]\n\tinsteadOf = %s\n", p.hub.CloneURL, releaseAddress)})
	w.set("projects", fmt.Sprintf("[{name: app, url: %q, test: 'true', proof: off}]", releaseAddress))
	w.set("operations", "{notify: discord}")
	w.set("decomposition", "{enabled: true}")
	w.auto(noWindows + ", maxConcurrentTasks: 9")
	return p
}

// forEachRelease runs test in a world that has the home and the services of an archive, and its SQLite database.
func forEachRelease(t *testing.T, test func(*world, release)) {
	t.Helper()
	paths, err := filepath.Glob(releasesDir + "/*.zip")
	if len(paths) == 0 {
		t.Fatalf("there is no archive in %s (%v)", releasesDir, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).onSQLite()
			archive, err := zip.OpenReader(path)
			w.check(err)
			defer archive.Close()
			w.check(os.CopyFS(w.dir.Dir, archive))
			w.dir.share(releaseCalls)
			old := decode[release](w, w.dir.Read(releaseManifest))
			w.repo.Git("fetch", "--update-head-ok", w.dir.Dir+"/"+releaseOrigin, "+refs/heads/*:refs/heads/*")
			hub := w.asInARelease().hub
			for _, pull := range old.Pulls {
				hub.OpenPull(pull)
			}
			for _, issue := range old.Issues {
				w.linear.AddIssue(issue)
			}
			test(w, old)
		})
	}
}

// expectAsLeft compares each task with what the release showed. Its history may have grown.
func (w *world) expectAsLeft(old release) {
	view := func(d control.Detail, events int) string {
		text := fmt.Appendln(nil, d.Title, d.Body, d.Source, d.Status, d.Code, d.Branch, d.BaseCommit, d.Checks)
		for _, event := range d.Events[:min(events, len(d.Events))] {
			text = fmt.Appendln(text, event.Time.UnixMilli(), event.Kind, event.Stage, event.Text)
		}
		return string(text)
	}
	for _, then := range old.Tasks {
		equal(w, then.ID, view(w.show(then.ID), len(then.Events)), view(then, len(then.Events)))
		w.contains(w.try("logs", then.ID).stdout, old.Logs[then.ID])
	}
	w.contains(w.cli("schedule", "list"), "Tidy up")
	w.contains(w.cli("workflow", "list"), "mine")
}

// expectToGoOn has a daemon finish what the release had begun, with its work and without a call made twice.
func (w *world) expectToGoOn(old release) {
	w.start()
	for _, then := range old.Tasks {
		if then.Status.Ended() || then.Parent != "" {
			continue
		}
		if then.Status == task.NeedsInput {
			w.cli("resume", then.ID, "That one.")
		}
		maker := then.ID
		if len(then.Subtasks) > 0 {
			maker = then.Subtasks[0].ID
		}
		var work string
		switch then.Source {
		case task.FromOperation:
			w.await(then.ID, task.Succeeded, "")
			work = w.cli("squad", "report", then.ID)
		case task.FromPullRequest:
			w.await(then.ID, task.Waiting, task.ReasonInOrder)
			work = w.origin.Git("show", old.Pulls[0].Head+":"+maker+".txt")
		default:
			work = w.origin.Git("show", w.await(then.ID, task.Succeeded, "").Branch+":"+maker+".txt")
		}
		equal(w, "the earlier work of "+then.ID, work, maker)
	}
	w.settle()
	for _, issue := range old.Issues {
		equal(w, "the state of "+issue.Identifier, w.linear.Issue(issue.ID).State, "In Review")
	}
	calls := slices.Sorted(strings.Lines(w.dir.Read(releaseCalls)))
	equal(w, "the calls, without repeats", strings.Join(slices.Compact(slices.Clone(calls)), ""), strings.Join(calls, ""))
}

func TestTheDataOfEveryReleaseOpensAndItsRunsGoOn(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(w *world, old release) {
		w.expectAsLeft(old)
		w.expectToGoOn(old)
	})
}
