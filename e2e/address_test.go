package e2e_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

func TestAProjectWithOnlyAnAddressGetsItsBranchThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byAddress("test: ~/test.sh")
	w.auto("autoApprove: true")
	w.dir.Write(files{".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n"})
	w.start()
	done := w.await(w.addTo("App", "Fix the answer"), task.Succeeded, "")
	equal(w, "the answer", w.repo.Git("show", done.Branch+":answer.txt"), "42")
	equal(w, "the author", w.repo.Git("log", "-1", "--format=%an", done.Branch), "Ada")
	w.contains(w.cli("diff", done.ID), "+42")
	w.site().expect(http.StatusNoContent, "POST /schedules", "name=daily&cron=@daily&title=Tidy&path="+url.QueryEscape(done.Path))
}

func TestAProjectWithOnlyAnAddressOnGitHubGetsItsPullRequestRepaired(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.byAddress("test: ~/test.sh")
	w.start()
	w.await(w.addTo("app", "Fix the answer"), task.Succeeded, "")
	w.awaitCommits(1, 2)
	equal(w.world, "branches in the user's own clone", strings.Join(w.repo.Branches(), " "), "")
}
