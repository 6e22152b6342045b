//go:build gitea

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	fakegitea "github.com/openswarm/openswarm/internal/fake/gitea"
)

func TestGiteaIsAConversationThroughAKillAroundEachWrite(t *testing.T) {
	t.Parallel()
	w, daemon := newGiteaWorld(t), phoenix{}
	g, issue := w.gitea, 0
	daemon.world = w.world
	w.auto(`schedule: "@every 1s"`)
	w.script(script{worker: asksOnce})
	var dropped sync.Map
	address := w.intercept(func(forward http.Handler, reply http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "/issues/") {
			forward.ServeHTTP(reply, r)
			return
		}
		if _, isRepeat := dropped.LoadAndDelete(r.Method + r.URL.Path); isRepeat {
			forward.ServeHTTP(httptest.NewRecorder(), r)
		} else {
			dropped.Store(r.Method+r.URL.Path, true)
		}
		daemon.kill()
		panic(http.ErrAbortHandler)
	})
	w.set("gitea", fmt.Sprintf(`{url: %q, token: "${GITEA_TOKEN}", repos: [%s], allowedUsers: %s}`, address, g.Name, g.Writer))
	daemon.start()

	// The task is approved once. All that follows counts at once, since the writer is an allowed user.
	w.converse(colleague{
		handOver: func(screenshot []byte) string {
			issue = g.AddIssue(g.Writer, "Fix the answer", "")
			g.Upload(g.Writer, issue, "shot.png", screenshot)
			g.Label(g.Writer, issue, "swarm")
			w.waitFor("the task", func() bool { return len(w.tasks()) > 0 })
			w.cli("approve")
			return w.taskID(issue)
		},
		comment: func(body string) { g.Comment(g.Writer, issue, body) },
		heard:   func() []string { return g.Issue(issue).Comments },
		pulls:   func() int { return len(g.Pulls()) },
		merge:   func(pull int) { g.Merge(issue + pull) },
		merged: func(file string) string {
			w.repo.Git("fetch", "-q", "origin", "main")
			return w.repo.Git("show", "FETCH_HEAD:"+file)
		},
		isClosed: func() bool { return g.Issue(issue).State == "closed" },
		sendBack: func() { g.Edit(g.Writer, issue, fakegitea.Fields{"state": "open"}) },
	}, daemon.waitFor)
	if kills := daemon.kills.Load(); kills < 20 {
		t.Errorf("got %d kills, want two for each write", kills)
	}
}
