package e2e_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

const githubSecret, linearSecret = "secret-of-github", "secret-of-linear"

// startWithWebhooks returns the daemon and the address of its endpoints.
func (w *world) startWithWebhooks() (*process, string) {
	w.set("webhooks", fmt.Sprintf(`{listen: "127.0.0.1:0", githubSecret: %s, linearSecret: %s}`, githubSecret, linearSecret))
	daemon := w.start()
	address := "http://" + regexp.MustCompile(`listening for webhooks.*"(127[\d.:]+)"`).FindStringSubmatch(daemon.output.String())[1]
	if w.github != nil {
		w.github.SetWebhook(address+"/github", githubSecret)
	}
	return daemon, address
}

// deliver signs body with secret as both services do, and returns the status of the answer.
func (w *world) deliver(address, secret, body string) int {
	w.t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, address, strings.NewReader(body))
	w.check(err)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	request.Header.Set("Linear-Signature", fmt.Sprintf("%x", mac.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	defer response.Body.Close()
	return response.StatusCode
}

func stamped(age time.Duration) string {
	return fmt.Sprintf(`{"type": "Issue", "webhookTimestamp": %d}`, time.Now().Add(-age).UnixMilli())
}

func TestWebhooksAloneCarryAnIssueToDone(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, `schedule: "@every 24h"`)
	w.withLinear()
	daemon, address := w.startWithWebhooks()
	daemon.beat(0)
	id := w.addIssue()
	equal(w.world, "the answer", w.deliver(address+"/linear", linearSecret, stamped(0)), http.StatusOK)
	w.await(id, task.Succeeded, "")
	w.awaitCommits(1, 2)
	w.hub.AddComment(1, fakegithub.PullComment{Author: "maintainer", Body: "Add a note."})
	w.awaitCommits(1, 3)
	w.awaitCommits(w.open("labelled", files{"answer.txt": "43\n"}), 2)
	w.hub.Merge(1)
	w.waitFor("the issue to be done", func() bool { return w.linear.Issue(id).State == "Done" })
}

func TestAWebhookIsRefusedUnlessItIsSignedFreshAndSmall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	daemon, address := w.startWithWebhooks()
	daemon.beat(0)
	for name, c := range map[string]struct {
		path, secret, body string
		want               int
	}{
		"a ping":             {"/github", githubSecret, `{"zen": "Hello."}`, http.StatusOK},
		"an empty secret":    {"/github", "", "{}", http.StatusUnauthorized},
		"the other's secret": {"/linear", githubSecret, stamped(0), http.StatusUnauthorized},
		"a form":             {"/github", githubSecret, "payload=%7B%7D", http.StatusBadRequest},
		"a stale one":        {"/linear", linearSecret, stamped(2 * time.Minute), http.StatusBadRequest},
		"a future one":       {"/linear", linearSecret, stamped(-time.Hour), http.StatusBadRequest},
		"an undated one":     {"/linear", linearSecret, "{}", http.StatusBadRequest},
		"a large one":        {"/github", githubSecret, "{}" + strings.Repeat(" ", 5_000_000), http.StatusRequestEntityTooLarge},
		"another path":       {"/", githubSecret, "{}", http.StatusNotFound},
	} {
		equal(w, name, w.deliver(address+c.path, c.secret, c.body), c.want)
	}
	daemon.beat(1)
	equal(w, "heartbeats", strings.Count(daemon.output.String(), "\theartbeat\t"), 2)

	second := newWorld(t)
	second.set("webhooks", fmt.Sprintf("{listen: %q, linearSecret: x}", strings.TrimPrefix(address, "http://")))
	second.fails(1, []string{"start"}, "change webhooks.listen")
}

func TestARepeatedWebhookIsDroppedOverARestartAndABurstIsMerged(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, `schedule: "@every 24h"`)
	restart := func() (*process, string) {
		daemon, address := w.startWithWebhooks()
		w.github.SetWebhook("", "")
		w.waitFor("the first pass", func() bool { return strings.Contains(daemon.output.String(), "read the pull requests") })
		return daemon, address + "/github"
	}
	about := func(number, serial int) string {
		return fmt.Sprintf(`{"repository": {"full_name": "Acme/App"}, "pull_request": {"number": %d}, "serial": %d}`, number, serial)
	}
	daemon, address := restart()
	w.deliver(address, githubSecret, about(1, 0))
	daemon.signal(syscall.SIGKILL)

	_, address = restart()
	w.open("first", green)
	w.open("second", files{"second": ""})
	w.hub.AwaitCI()
	equal(w.world, "the answer to a repeat", w.deliver(address, githubSecret, about(1, 0)), http.StatusOK)
	w.deliver(address, githubSecret, about(2, 0))
	w.awaitCommits(2, 1)
	w.lacks(w.cli("pr", "list"), "#1")

	// Unmerged, each would cost several calls.
	const burst = 100
	calls, began := w.github.Calls(), time.Now()
	for serial := range burst {
		w.deliver(address, githubSecret, about(2, serial+1))
	}
	w.deliver(address, githubSecret, about(1, 1))
	w.awaitCommits(1, 1)
	if looks := 4 + int(time.Since(began)/(250*time.Millisecond)); w.github.Calls()-calls > 15*looks {
		t.Errorf("%d calls, want those of at most %d looks", w.github.Calls()-calls, looks)
	}
}
