package fakegithub_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	gogithub "github.com/google/go-github/v60/github"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

// api is go-github as it comes, which falls into the traps that our client avoids.
func (c *checkout) api() *gogithub.Client {
	client, err := gogithub.NewClient(nil).WithAuthToken(c.Token).WithEnterpriseURLs(c.APIURL, c.APIURL)
	if err != nil {
		c.t.Fatal(err)
	}
	return client
}

func TestPullRequestAndCIFollowPushes(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	c.origin.SetCI("test ! -e broken")
	c.mustRun("git switch -qc fix; touch broken; git add .; git commit -qm break; git push -q origin fix")
	c.origin.OpenPull(fakegithub.PullRequest{Head: "fix"})
	c.mustRun("git rm -q broken; git commit -qm mend; git push -q '" + c.origin.Dir + "' fix")
	c.origin.Push("ann:fix", map[string]string{"dir/new": "hers"})
	c.origin.OpenPull(fakegithub.PullRequest{Head: "ann:fix"})
	c.origin.Merge(2)
	c.origin.AwaitCI()

	var got []string
	for _, run := range c.origin.Runs() {
		got = append(got, run.Branch+" "+run.Conclusion)
	}
	if want := []string{"main success", "fix failure", "fix success", "ann:fix success", "main success"}; !slices.Equal(got, want) {
		t.Errorf("got the runs %q, want %q", got, want)
	}
	c.mustRun(`git fetch -q origin refs/pull/1/head; test "$(git rev-parse FETCH_HEAD)" = "$(git rev-parse HEAD)"
		git fetch -q origin main; test "$(git show FETCH_HEAD^2:dir/new)" = hers; test -z "$(git ls-remote origin | grep ann)"`)
	if output, err := c.run("git push origin +main:refs/pull/1/head"); err == nil || !strings.Contains(output, "hidden ref") {
		t.Errorf("a push to a pull request's ref gave %v: %s", err, output)
	}
}

func TestPersonPushesWhileAPushIsHeld(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	c.origin.Push("main", map[string]string{"kept": "kept"})
	theirs := make(chan string, 2)
	c.OnWrite(func(fakegithub.Write) fakegithub.Action {
		theirs <- c.origin.Push("main", map[string]string{"a": "theirs"})
		return fakegithub.Proceed
	})
	_, err := c.run("git pull -q origin main; git commit -q --allow-empty -m ours; git push -q origin main")
	if err == nil || c.origin.Head("main") != <-theirs {
		t.Errorf("the push gave %v, want it to lose to the person's", err)
	}
	c.mustRun("git pull -q --rebase origin main; test -e kept; test -e a")
}

func TestHeldOrEndlessCIEndsWithTheTest(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	c.mustRun("mkfifo started")
	c.origin.SetCI("echo >'" + c.dir + "/started'; tail -f /dev/null")
	c.mustRun("cat started")
	c.origin.HoldCI()
	c.origin.Push("fix", map[string]string{"a": "a"})
	if runs := c.origin.Runs(); len(runs) != 2 || runs[0].Conclusion != "" || runs[1].Conclusion != "" {
		t.Errorf("got %+v, want two runs in progress", runs)
	}
}

func TestTrapsAreSet(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	api, ctx := c.api(), t.Context()
	if _, _, err := api.Repositories.Get(ctx, "acme", "api"); err == nil || !strings.Contains(err.Error(), "custom_properties") {
		t.Errorf("decoding the repository gave %v, want a failure on custom_properties", err)
	}
	if status, _, err := api.Repositories.GetCombinedStatus(ctx, "acme", "api", "abc", nil); status.GetState() != "pending" {
		t.Errorf("no statuses gave %v and %v, want pending", status, err)
	}

	c.origin.AddWorkflowRun("abc", fakegithub.WorkflowRun{Jobs: slices.Repeat([]fakegithub.Job{{Name: "a", Conclusion: "failure"}}, 31)})
	page, response, err := api.Checks.ListCheckRunsForRef(ctx, "acme", "api", "abc", nil)
	if err != nil || len(page.CheckRuns) != 30 || response.NextPage != 2 {
		t.Fatalf("got %v and %v, want 30 check runs and a second page", page, err)
	}
	address, _, err := api.Actions.GetWorkflowJobLogs(ctx, "acme", "api", page.CheckRuns[0].GetID(), 0)
	if err != nil {
		t.Fatal(err)
	}
	request, _ := api.NewRequest(http.MethodGet, address.String(), nil)
	if response, _ := api.Do(ctx, request, nil); response.StatusCode != http.StatusForbidden {
		t.Errorf("the log's storage answered a token with %d, want 403", response.StatusCode)
	}
	if used := c.RateLimitUsed(); used != 4 {
		t.Errorf("four calls used %d of the rate limit", used)
	}
}

func TestWebhookDeliversEachChangeSigned(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := gogithub.ValidatePayload(r, []byte("secret"))
		if err != nil || gogithub.DeliveryID(r) == "" || gogithub.WebHookType(r) == "" || !strings.Contains(string(body), `"full_name":"acme/api"`) {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	t.Cleanup(receiver.Close)
	c := newCheckout(t)
	c.SetWebhook(receiver.URL, "secret")
	sha := c.origin.Push("fix", map[string]string{"a": "a"})
	c.origin.OpenPull(fakegithub.PullRequest{Head: "fix"})
	c.origin.AddWorkflowRun(sha, fakegithub.WorkflowRun{Jobs: []fakegithub.Job{{Name: "a"}}})
	c.origin.SetStatus(sha, fakegithub.Status{Context: "a", State: "success"})
	c.origin.AddComment(1, fakegithub.PullComment{Body: "Hi"})
	c.origin.AddComment(1, fakegithub.PullComment{Body: "Why?", Path: "a", Line: 1})
	c.origin.Merge(1)
	c.Redeliver(c.Deliveries()[0])

	var events []string
	deliveries := c.Deliveries()
	for _, delivery := range deliveries {
		if events = append(events, delivery.Event); delivery.Status != http.StatusOK {
			t.Errorf("%s was answered with %d", delivery.Event, delivery.Status)
		}
	}
	want := "push pull_request check_run workflow_run status issue_comment pull_request_review pull_request_review_comment pull_request push push"
	if got := strings.Join(events, " "); got != want || deliveries[0].ID != deliveries[len(deliveries)-1].ID {
		t.Errorf("got %s, want %s, with the first one's id on the last", got, want)
	}
}
