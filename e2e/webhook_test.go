package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/openswarm/openswarm/internal/notify/webhook"
	"github.com/openswarm/openswarm/pkg/task"
)

// receiver is a webhook that gives its first answers from a list, and takes all that comes after.
type receiver struct {
	url string

	mu             sync.Mutex
	keys, accepted []string
}

func newReceiver(t *testing.T, refusals ...int) *receiver {
	t.Helper()
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.keys = append(r.keys, request.Header.Get("Idempotency-Key")); len(r.keys) <= len(refusals) {
			reply.WriteHeader(refusals[len(r.keys)-1])
			return
		}
		r.accepted = append(r.accepted, string(body))
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/services/secret-part"
	return r
}

func (r *receiver) seen() (keys, accepted []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys, r.accepted
}

func TestReportsGoToSlackAndAGenericWebhook(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	slack, generic := newReceiver(t), newReceiver(t, http.StatusBadGateway, http.StatusTooManyRequests, http.StatusNotFound, http.StatusNotFound)
	w.set("notifications", fmt.Sprintf("{slackWebhookUrl: %q, webhookUrl: %q}", slack.url, generic.url))
	w.script(script{worker: fixes + `; yes "A long account." | head -n 900`})
	id := w.cli("task", "add", "Tell <!channel> & <https://example.com|them>")
	daemon := w.start()
	w.waitFor("the request", func() bool { _, accepted := generic.seen(); return len(accepted) > 0 })
	w.cli("approve")
	done := w.await(id, task.Succeeded, "")
	w.settle()

	keys, accepted := generic.seen()
	var kinds []task.EventKind
	for i, body := range accepted {
		report := decode[webhook.Report](w, body)
		kinds = append(kinds, report.Event.Kind)
		equal(w, "the task and the key", report.Task.ID+report.ID, id+keys[i+4])
	}
	equal(w, "reports", fmt.Sprint(kinds), "[approval_requested started succeeded]")
	equal(w, "the key of a repeat", keys[0], keys[4])

	var texts []string
	_, accepted = slack.seen()
	for _, body := range accepted {
		texts = append(texts, decode[struct{ Text string }](w, body).Text)
	}
	all := strings.Join(texts, "\n")
	equal(w, "messages (request, alert, start, result)", len(texts), 4)
	w.contains(all, "Tell &lt;!channel&gt; &amp;", "notifications.webhookUrl answered 404", done.PullRequestURL, "test.sh` passed")
	w.lacks(all, "<!channel")
	w.lacks(all+daemon.output.String(), "secret-part")
}
