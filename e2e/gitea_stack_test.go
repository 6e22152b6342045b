//go:build gitea

package e2e_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	fakegitea "github.com/openswarm/openswarm/internal/fake/gitea"
)

// intercept has the daemon reach Gitea through handle, to which forward is Gitea itself.
func (w giteaWorld) intercept(handle func(forward http.Handler, reply http.ResponseWriter, r *http.Request)) (address string) {
	server, err := url.Parse(w.gitea.URL)
	w.check(err)
	forward := httputil.NewSingleHostReverseProxy(server)
	forward.ErrorLog = log.New(io.Discard, "", 0) // each kill cuts some reads short
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) { handle(forward, reply, r) }))
	w.t.Cleanup(proxy.Close)
	w.connect(proxy.URL)
	return proxy.URL
}

func isMerge(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/merge")
}

// playCI returns a function that passes the head of each pull request, once.
func (w giteaWorld) playCI() func() {
	passed := map[string]bool{}
	return func() {
		for _, pull := range w.gitea.Pulls() {
			if !passed[pull.Head.SHA] {
				passed[pull.Head.SHA] = true
				w.gitea.SetStatus(pull.Head.SHA, "test", "success", "")
			}
		}
	}
}

func (w giteaWorld) pull(number int) fakegitea.Pull {
	pulls := w.gitea.Pulls()
	return pulls[slices.IndexFunc(pulls, func(pull fakegitea.Pull) bool { return pull.Number == number })]
}

// Each change of the stack rewrites the line of the one below, so a plain merge after a squash would conflict.
func TestGiteaStackOfThreeIsMergedThroughSquashesAConflictAndKills(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	g := w.gitea
	g.Do("", http.MethodPatch, "", fakegitea.Fields{
		"has_pull_requests": true, "default_merge_style": "squash", "default_delete_branch_after_merge": true,
	})
	w.project("test: ~/test.sh, pullRequest: {stack: true, merge: approved}")
	w.script(script{worker: `if grep -q 'Finish a merge' ~/prompt-worker-$i; then echo both >answer.txt; echo "Kept both."; exit; fi
		n=${OPENSWARM_TASK_ID##*-}; [ $n != 2 ] || echo 42 >answer.txt
		echo "$(cat list.txt 2>/dev/null)+$n" >list.txt; echo "Added $n."`})
	daemon := phoenix{world: w.world}
	var dropped sync.Map
	w.intercept(func(forward http.Handler, reply http.ResponseWriter, r *http.Request) {
		if !isMerge(r) {
			forward.ServeHTTP(reply, r)
			return
		}
		if _, isRepeat := dropped.LoadOrStore(r.URL.Path, true); isRepeat {
			forward.ServeHTTP(httptest.NewRecorder(), r)
		}
		daemon.kill()
		panic(http.ErrAbortHandler)
	})
	for issue := 1; issue <= 3; issue++ {
		g.Label(g.Writer, g.AddIssue(g.Writer, fmt.Sprint("Add ", issue), ""), "swarm")
		if issue > 1 {
			g.Block(issue-1, issue)
		}
	}
	ci := w.playCI()
	wait := func(what string, done func() bool) {
		t.Helper()
		daemon.waitFor(what, func() bool {
			ci()
			return done()
		})
	}
	daemon.start()
	const first, second, third = 4, 5, 6
	wait("three pull requests", func() bool { return len(g.Pulls()) == 3 })
	equal(w.world, "the bases", fmt.Sprint(w.pull(first).Base.Ref, w.pull(second).Base.Ref, w.pull(third).Base.Ref),
		fmt.Sprint("main", w.pull(first).Head.Ref, w.pull(second).Head.Ref))

	g.Push("main", files{"answer.txt": "41, or so\n"}) // which conflicts with the second
	for _, number := range []int{third, second, first} {
		g.Review(g.Writer, number, "APPROVED", "")
	}
	wait("the first merge", func() bool { return w.pull(first).Merged })
	wait("the conflict's resolution to need an approval", func() bool {
		return strings.Contains(w.cli("pr", "status", fmt.Sprint(second)), "has approved its present head")
	})
	equal(w.world, "who is asked again", strings.Join(g.Reviewers(second), " "), g.Writer)
	g.Review(g.Writer, second, "APPROVED", "")
	wait("the second merge", func() bool { return w.pull(second).Merged })
	wait("the third merge", func() bool { return w.pull(third).Merged })
	wait("the issues to be closed", func() bool { return g.Issue(1).State+g.Issue(2).State+g.Issue(3).State == "closedclosedclosed" })

	w.repo.Git("fetch", "-q", "origin")
	equal(w.world, "main", w.repo.Git("show", "origin/main:list.txt", "origin/main:answer.txt"), "+1+2+3\nboth")
	equal(w.world, "its history", w.repo.Git("log", "-3", "--format=%s", "origin/main"),
		fmt.Sprintf("%s#3: Add 3 (#6)\n%[1]s#2: Add 2 (#5)\n%[1]s#1: Add 1 (#4)", g.Name))
	equal(w.world, "Workers", strings.Count(w.dir.Read("calls"), "worker"), 4)
	if kills := daemon.kills.Load(); kills < 6 {
		t.Errorf("got %d kills, want one before and one after each merge", kills)
	}
}

func TestGiteaNeverMergesAPushThatFollowsTheApproval(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	g := w.gitea
	w.project("test: ~/test.sh, pullRequest: {merge: approved}")
	var push sync.Once
	refused := make(chan int, 1)
	w.intercept(func(forward http.Handler, reply http.ResponseWriter, r *http.Request) {
		if !isMerge(r) {
			forward.ServeHTTP(reply, r)
			return
		}
		push.Do(func() {
			g.Push(g.Pulls()[0].Head.Ref, files{"sneaked.txt": "in\n"})
			answer := httptest.NewRecorder()
			forward.ServeHTTP(answer, r)
			refused <- answer.Code
			panic(http.ErrAbortHandler)
		})
		forward.ServeHTTP(reply, r)
	})
	daemon, ci := w.start(), w.playCI()
	w.cli("task", "add", "Fix the answer")
	w.waitFor("the pull request", func() bool { return len(g.Pulls()) == 1 })
	g.Review(g.Writer, 1, "APPROVED", "")
	w.waitFor("the merge to be tried, and then held", func() bool {
		ci()
		return len(refused) == 1 && strings.Contains(w.cli("pr", "status", "1"), "has approved its present head")
	})
	daemon.passes(2)
	equal(w.world, "whether it was refused, and is merged", fmt.Sprint(<-refused >= http.StatusBadRequest, w.pull(1).Merged), "true false")

	g.Review(g.Writer, 1, "APPROVED", "")
	w.waitFor("the merge", func() bool { return w.pull(1).Merged })
}
