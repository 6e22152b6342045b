package e2e_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) awaitProblem(code task.ReasonCode) {
	w.t.Helper()
	w.waitFor("the problem "+string(code), func() bool {
		return slices.ContainsFunc(w.status().Problems, func(c store.Condition) bool { return c.Code == code })
	})
}

// awaitReload waits until the daemon has read its edited config or .env. Until then, the edit counts as a problem.
func (w *world) awaitReload() {
	w.t.Helper()
	w.waitFor("the daemon to read its config", func() bool {
		return !slices.ContainsFunc(w.status().Problems, func(c store.Condition) bool { return c.Code == task.ReasonConfigChanged })
	})
}

func TestATaskAddedRightAfterAnEditGoesByTheNewConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.start()
	w.project("test: echo new")
	done := w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	equal(w, "the report", done.Checks[1].Detail, "`echo new` passed")
	w.contains(w.try("doctor").stdout, "it runs on this config")
}

func TestAnEmptyOrInvalidConfigKeepsTheRunningOneAndSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.auto("maxConcurrentTasks: 7")
	w.start()
	s := w.site()
	for text, want := range map[string]string{"# only a comment\n": "is empty or missing", "autonomus: {}\n": "did you mean autonomous"} {
		w.dir.Write(files{".openswarm/config.yaml": text})
		w.message(want)
		w.fails(1, []string{"reload"}, "goes on with its earlier config", want)
		w.fails(1, []string{"restart"}, want)
		if w.database == "" { // else only the config could tell the CLI where the database is
			w.contains(w.cli("status"), "still runs on an earlier config")
		}
		w.contains(s.get("/"), "still runs on an earlier config", `formaction="/reload"`)
		equal(w, "the limit", decode[control.Status](w, s.get("/api/v1/status")).MaxConcurrentTasks, 7)
	}

	w.auto("maxConcurrentTasks: 8")
	w.say("!reload")
	w.message("config.yaml.")
	equal(w, "the limit", decode[control.Status](w, s.get("/api/v1/status")).MaxConcurrentTasks, 8)
	w.lacks(s.get("/"), "earlier config")
}

func TestARestartTakesOnWhatAReloadCannotAndResumesTheRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: "hold working; " + fixes})
	w.fails(1, []string{"reload"}, "no daemon is running")
	daemon := w.start()
	id := w.cli("task", "add", "Fix the answer")
	working := w.held("working")

	w.set("log", "{format: json}")
	w.contains(w.cli("reload"), "log", "restart")
	w.contains(w.cli("status"), "still runs on the earlier log", "`restart`")
	w.contains(w.try("doctor").stdout, "still runs on the earlier log", "`openswarm restart`")
	w.contains(w.cli("restart"), "has restarted")
	working.expectDead()
	equal(w, "the daemon's process has ended", daemon.hasExited(), false)
	equal(w, "problems", len(w.status().Problems), 0)

	working = w.held("working")
	w.site().expect(http.StatusAccepted, "POST /api/v1/restart", "")
	working.expectDead()
	w.held("working").release()
	w.await(id, task.Succeeded, "")
}

func TestStatusSaysWhenTheDaemonRunsOnAnotherFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	w.dir.Write(files{".openswarm/other.yaml": w.dir.Read(".openswarm/config.yaml")})
	w.env = append(w.env, "OPENSWARM_CONFIG="+w.dir.Dir+"/.openswarm/other.yaml")
	w.awaitProblem(task.ReasonOtherConfig)
	w.contains(w.try("doctor").stdout, "config.yaml, and not on", "other.yaml")
}

func TestProjectsAreAddedAndRemovedAroundTheConfigsComments(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	delete(w.sections, "projects")
	w.set("draft", "{enabled: false}")
	const ours = "\n# What we work on.\nprojects:\n  - path: ~/my app   # the shop\n    name: app\n\n# The end.\n"
	written := "# Ours.\n" + w.dir.Read(".openswarm/config.yaml") + ours
	w.dir.Write(files{"dotfiles/config.yaml": written})
	config := w.dir.Dir + "/.openswarm/config.yaml"
	w.check(os.Remove(config))
	w.check(os.Symlink(w.dir.Dir+"/dotfiles/config.yaml", config))
	w.start()

	billing := fakerepo.NewIn(t, w.dir.Dir+"/bil${ling} #1", files{"answer.txt": "41\n", "src/a": ""})
	w.contains(w.cli("project", "add", billing.Dir+"/src", "--name", "billing"), "Added billing")
	w.await(w.cli("task", "add", "Fix the answer", "--path", billing.Dir), task.Succeeded, "")
	w.contains(w.cli("project", "add"), "app (", "allowed already")
	w.contains(w.cli("project", "add", "https://git.example/acme/api.git"), "Added api")
	w.fails(2, []string{"project", "add", "git@git.example:other/API.git"}, "is called api already", "--name")
	w.fails(2, []string{"project", "add", w.dir.Dir + "/nowhere"}, "nothing was changed", "not in a git repository")
	w.fails(2, []string{"project", "remove", "shop"}, "no project is called shop")
	equal(w, "the projects", w.cli("project", "list"), "app: "+w.repo.Dir+"\nbilling: "+billing.Dir+"\napi: https://git.example/acme/api.git")

	w.check(os.RemoveAll(billing.Dir))
	w.contains(w.cli("project", "remove", "API"), "url: https://git.example/acme/api.git")
	w.contains(w.cli("project", "remove", "billing"), "name: billing")
	equal(w, "the config", w.dir.Read("dotfiles/config.yaml"), written)
	_, err := os.Readlink(config)
	w.check(err)
}

func TestAProjectInAnAllowedFolderGoesOnlyWithTheFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fakerepo.NewIn(t, w.dir.Dir+"/dev/api", files{"a": ""})
	w.auto("allowedProjects: [~/dev, ~/my app]")
	before := w.dir.Read(".openswarm/config.yaml")
	w.fails(2, []string{"project", "remove", "api"}, "every repository in "+w.dir.Dir+"/dev", "auto pause api")
	equal(w, "the config", w.dir.Read(".openswarm/config.yaml"), before)
	w.cli("project", "remove", w.dir.Dir+"/dev")
	w.cli("project", "remove", ".")
	w.contains(w.cli("project", "list"), "No project is allowed")
}

func TestProjectsAddedAtOnceToNoConfigAreAllKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t).unconfigured()
	var adding sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		adding.Go(func() { w.try("project", "add", "https://git.example/"+name) })
	}
	adding.Wait()
	equal(w, "the projects", strings.Count(w.cli("project", "list"), "git.example"), 4)
}

func TestARestartFollowsTheLinkByWhichTheDaemonWasStarted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	program, err := os.ReadFile(programPath("openswarm", []string{"start"}))
	w.check(err)
	link := w.dir.Dir + "/bin/openswarm"
	install := func(version string) {
		w.check(os.WriteFile(w.dir.Dir+"/"+version, program, 0o700))
		w.check(errors.Join(os.RemoveAll(link), os.Symlink(w.dir.Dir+"/"+version, link)))
	}
	install("v1")
	w.waitFor("the program to start", func() bool { // another test's child may still hold the new file open
		start := w.command(t.Context(), "openswarm", "start", "--detach")
		start.Path, start.Args[0] = link, link
		return start.Run() == nil
	})
	t.Cleanup(func() { w.cli("stop") })

	w.check(os.Remove(w.dir.Dir + "/v1"))
	w.fails(1, []string{"restart"}, "is gone, so it goes on as it is")
	install("v2")
	w.awaitProblem(task.ReasonRestartNeeded)
	w.cli("restart")
	running, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", w.status().Daemon.PID))
	w.check(err)
	equal(w, "the program", running, w.dir.Dir+"/v2")
}
