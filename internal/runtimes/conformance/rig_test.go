//go:build agents

package conformance_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/openswarm/openswarm/internal/egress"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/proc"
)

// rig is a bench with the real program and a model of its own.
type rig struct {
	*bench
	model *fakemodel.Server
}

// newRig has the model give the replies in turn, one for each tool result so
// far, and repeat the last.
func newRig(t *testing.T, s subject, replies ...fakemodel.Reply) rig {
	t.Helper()
	fakemodel.RequireIsolation(t)
	r := rig{bench: newBench(t, s), model: fakemodel.New(t, func(req fakemodel.Request) fakemodel.Reply {
		return replies[min(len(req.ToolResults), len(replies)-1)]
	})}
	r.worktree = fakerepo.New(t, files{"code.txt": "under review\n"})
	s.connect(r.bench, r.model.URL)
	return r
}

func (r rig) lastRequest() fakemodel.Request {
	r.t.Helper()
	requests := r.model.Requests()
	if len(requests) == 0 {
		r.t.Fatalf("the model got no request; log:\n%s", r.log)
	}
	return requests[len(requests)-1]
}

// toolResults joins the texts of the tool results in the last request.
func (r rig) toolResults() string {
	r.t.Helper()
	var texts []string
	for _, result := range r.lastRequest().ToolResults {
		texts = append(texts, result.Text)
	}
	return strings.Join(texts, "\n")
}

// forEachRole runs test for a role that writes and for one that only reads.
func forEachRole(t *testing.T, test func(t *testing.T, s subject, role string, readOnly bool)) {
	t.Helper()
	forEach(t, func(t *testing.T, s subject) {
		t.Run("worker", func(t *testing.T) { test(t, s, "worker", false) })
		t.Run("reviewer", func(t *testing.T) { test(t, s, "reviewer", true) })
	})
}

// checkHosts returns a function for a proxy, which fails the test on a request that the sandbox would refuse.
func (r rig) checkHosts() func(*http.Request) {
	var listed atomic.Pointer[[]string]
	run := r.site.Run
	r.site.Run = func(ctx context.Context, spec proc.Spec) error {
		listed.Store(&spec.Hosts)
		return run(ctx, spec)
	}
	return func(request *http.Request) {
		host, _, _ := strings.Cut(request.Host, ":")
		opens := func(rule egress.Rule) bool {
			domain, isWildcard := strings.CutPrefix(rule.Host, "*")
			return rule.Host == host || (isWildcard && strings.HasSuffix(host, domain))
		}
		if !slices.ContainsFunc(egress.Rules(*listed.Load()...), opens) {
			r.t.Errorf("the program asks for %s, which is not among %q", host, *listed.Load())
		}
	}
}

// refuseOtherHosts gives the program a proxy that checks its requests, and forwards none.
func (r rig) refuseOtherHosts() {
	check := r.checkHosts()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		check(request)
		w.WriteHeader(http.StatusForbidden)
	}))
	r.t.Cleanup(proxy.Close)
	r.site.Env["HTTPS_PROXY"], r.site.Env["NO_PROXY"] = proxy.URL, "127.0.0.1"
}
