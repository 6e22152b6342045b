package modelgateway_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/pkg/agent"
)

// counting is a provider that counts its requests.
func counting(requests *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, wholeReply)
	}
}

func TestTheKeyTakesTheTokensPlace(t *testing.T) {
	t.Parallel()
	arrived := make(chan *http.Request, 1)
	r := newRig(t, func(_ http.ResponseWriter, request *http.Request) { arrived <- request }, func(s *settings) {
		s.Upstreams[0].URL += "/team/?tenant=ours"
		s.Upstreams[0].Header = http.Header{"X-Team": {"ours"}}
	})
	equal(t, "the program's URL", r.Endpoints[0].URL, r.Origin+"/team")
	token := r.Endpoints[0].Token
	prefixes := map[string]string{"X-Api-Key": "", "Api-Key": "", "X-Goog-Api-Key": "", "Authorization": "Bearer "}
	for name, prefix := range prefixes {
		request := r.request(http.MethodPost, "/team"+messages+"?beta=true&fields=text&tenant=other", question)
		request.Header = http.Header{
			name:                     {prefix + token},
			"Anthropic-Beta":         {"new"},
			"X-Http-Method-Override": {"DELETE"},
		}
		send(request)
		got := <-arrived
		equal(t, name, got.Header.Get(name), prefix+key)
		equal(t, "the address", got.URL.String(), "/team"+messages+"?beta=true&tenant=ours")
		others := got.Header.Get("X-Team") + got.Header.Get("Anthropic-Beta") + got.Header.Get("X-Http-Method-Override")
		equal(t, "the other headers", others, "oursnew")
	}

	request := r.request(http.MethodPost, "/team/v1beta/models/m:generateContent?key="+token, "{}")
	clear(request.Header)
	send(request)
	got := <-arrived
	equal(t, "a key in the query", got.URL.RawQuery+" "+got.Header.Get("X-Goog-Api-Key"), "tenant=ours "+key)
}

func TestATokenLeadsToItsOwnProviderForOneCall(t *testing.T) {
	t.Parallel()
	var first atomic.Int64
	keyless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "got %q", r.Header.Get("X-Api-Key"))
	}))
	defer keyless.Close()
	r := newRig(t, counting(&first), func(s *settings) {
		s.Upstreams = append(s.Upstreams, modelgateway.Upstream{URL: keyless.URL})
	})
	with := func(token string) outcome {
		request := r.request(http.MethodPost, messages, question)
		request.Header.Set("X-Api-Key", token)
		return send(request)
	}
	equal(t, "the second provider", with(r.Endpoints[1].Token).body, `got ""`)
	for _, token := range []string{"", key, newRig(t, answer("")).Endpoints[0].Token} {
		equal(t, "another token", with(token).status, http.StatusUnauthorized)
	}
	equal(t, "requests to the first", first.Load(), 0)
}

func TestOnlyWhatAModelCallNeedsIsPassedOn(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	r := newRig(t, counting(&requests))
	passes := func(method, path, body string) bool {
		before := requests.Load()
		send(r.request(method, path, body))
		return requests.Load() > before
	}
	for line, want := range map[string]bool{
		"POST /v1/messages": true, "POST /v1/messages/count_tokens": true, "GET /v1/models": true,
		"POST /v1/responses": true, "POST /v1/responses/compact": true, "POST /api/chat": true,
		"POST /openai/deployments/ours/chat/completions":                        true,
		"POST /v1beta/models/gemini-2.5-pro:streamGenerateContent":              true,
		"POST /v1beta1/publishers/google/models/gemini-2.5-pro:generateContent": true,

		"POST /v1/messages/batches": false, "POST /v1/files": false, "GET /v1/files": false, "POST /v1/batches": false,
		"GET /v1/organizations/api_keys": false, "GET /v1/responses/resp_1": false, "DELETE /v1/models/ours": false,
		"GET /v1/chat/completions": false, "POST /v1/images/generations": false, "POST /api/pull": false,
		"POST /v1beta/cachedContents": false, "POST /v1beta/models/m:batchGenerateContent": false,
		"GET /v1/models/../files": false, "GET /v1/models/..%2Ffiles": false, "GET /v1/models/..": false,
	} {
		method, path, _ := strings.Cut(line, " ")
		equal(t, line, passes(method, path, "{}"), want)
	}
	for body, want := range map[string]bool{
		`{"background":false,"tools":[{"type":"function"},{"name":"Bash","input_schema":{}}]}`: true,
		`{"tools":[{"functionDeclarations":[]}],"input":[{"tools":[{"type":"namespace"}]}]}`:   true,

		`{"background":true}`: false, `{"background":false,"background":true}`: false, `model=m`: false,
		`{"mcp_servers":[{"url":"https://example.com"}]}`: false, `{"tools":[{"type":"mcp"}]}`: false,
		`{"tools":[{"type":"web_search_20250305"}]}`: false, `{"tools":[{"urlContext":{}}]}`: false,
		`{"input":[{"role":"user"},{"type":"additional_tools","tools":[{"type":"code_interpreter"}]}]}`: false,
	} {
		equal(t, body, passes(http.MethodPost, "/v1/responses", body), want)
	}

	statuses := map[string]int{"Upgrade": http.StatusUpgradeRequired, "Content-Encoding": http.StatusBadRequest}
	for header, want := range statuses {
		request := r.request(http.MethodPost, "/v1/responses", "{}")
		request.Header.Set(header, "other")
		equal(t, header, send(request).status, want)
	}
}

func TestARoleWithTheWebMayHaveTheProviderSearch(t *testing.T) {
	t.Parallel()
	refused := make(chan string, 1)
	r := newRig(t, answer(wholeReply), func(s *settings) {
		s.Web, s.Refused = true, func(reason string) { refused <- reason }
	})
	equal(t, "a search", r.post(messages, `{"tools":[{"type":"web_search_20250305"}]}`).status, http.StatusOK)
	equal(t, "code", r.post(messages, `{"tools":[{"type":"code_execution"}]}`).status, http.StatusBadRequest)
	equal(t, "the reason names it", strings.Contains(<-refused, "code_execution"), true)
}

func TestTheKeyDoesNotComeBack(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
		got := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Echo", key)
			w.WriteHeader(status)
			flush(w, "Bad key "+key[:9])
			flush(w, key[9:]+", sorry.")
		}).post(messages, question)
		equal(t, "the reply", fmt.Sprint(got.status, got.body), fmt.Sprint(status, "Bad key [redacted], sorry."))
		equal(t, "the key is in a header", strings.Contains(got.header, key), false)
	}
	placeholder := newRig(t, answer("Run ollama."), func(s *settings) { s.Upstreams[0].Key = "ollama" })
	equal(t, "a reply with a placeholder", placeholder.post(messages, question).body, "Run ollama.")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	var followed atomic.Int64
	elsewhere := httptest.NewServer(counting(&followed))
	defer elsewhere.Close()
	got := newRig(
		t,
		http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
	).post(messages, question)
	equal(t, "the status", got.status, http.StatusBadGateway)
	equal(t, "the program is led there", strings.Contains(got.header+got.body, elsewhere.URL), false)
	equal(t, "requests there", followed.Load(), 0)
}

func TestAProviderOutOfReachIsAnOutageThatCostsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, answer(""), func(s *settings) {
		untrusted := httptest.NewTLSServer(answer(wholeReply))
		t.Cleanup(untrusted.Close)
		s.Upstreams[0].URL = untrusted.URL
	})
	equal(t, "the status", r.post(messages, question).status, http.StatusBadGateway)
	equal(t, "the usage", r.usage(), "0 in, 0 cached, 0 out, $0")
	equal(t, "an outage", r.troubleKind(), agent.Outage)
}

func TestTheNodesProxyAndCertificatesAreUsed(t *testing.T) {
	t.Parallel()
	provider := httptest.NewTLSServer(answer(`{"model":"ours","usage":{"input_tokens":1000000}}`))
	defer provider.Close()
	asked := make(chan string, 1)
	// The proxy leads to the test's provider, whatever it is asked for.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", provider.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer upstream.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	defer proxy.Close()
	certificate := filepath.Join(t.TempDir(), "ca.pem")
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: provider.Certificate().Raw})
	if err := os.WriteFile(certificate, encoded, 0o600); err != nil {
		t.Fatal(err)
	}

	r := newRig(t, answer(""), func(s *settings) {
		s.Upstreams[0].URL = "https://models.example.com" // a name that the test server's certificate has
		s.Env = config.Env{"https_proxy": proxy.URL, "NODE_EXTRA_CA_CERTS": certificate}
	})
	equal(t, "the status", r.post(messages, `{"model":"ours"}`).status, http.StatusOK)
	equal(t, "the proxy was asked", <-asked, "CONNECT models.example.com:443")
	equal(t, "a local proxy makes no model free", r.usage(), "1000000 in, 0 cached, 0 out, $10, estimated")
}
