package modelgateway_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/agent"
)

const messageStart = `{"type":"message_start","message":{"model":"claude-opus-5",` +
	`"usage":{"input_tokens":100,"output_tokens":1}}}`

func TestEachProtocolIsCounted(t *testing.T) {
	t.Parallel()
	const (
		generate = "/v1beta/models/gemini-2.5-pro:streamGenerateContent"
		begun    = `{"usageMetadata":{"promptTokenCount":1000,"candidatesTokenCount":5}}`
		finished = `{"candidates":[{"finishReason":"STOP"}],"usageMetadata":` + `
			{"promptTokenCount":1000,"cachedContentTokenCount":800,"candidatesTokenCount":40,"thoughtsTokenCount":60}}`
		response = `{"model":"gpt-6-astra","output":[{"type":"web_search_call"},{"type":"message"}],` +
			`"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":900},"output_tokens":20}}`
	)
	for name, c := range map[string]struct{ path, reply, want string }{
		"Messages, with a cache": {messages, events(
			`{"type":"message_start","message":{"model":"claude-opus-5","usage":{"input_tokens":100,"output_tokens":1,`+
				`"cache_read_input_tokens":1000,"cache_creation_input_tokens":400,`+
				`"cache_creation":{"ephemeral_1h_input_tokens":200}}}}`,
			`{"type":"message_delta","usage":{"output_tokens":10}}`,
			`{"type":"message_delta","usage":{"input_tokens":100,"output_tokens":20}}`,
		), "1500 in, 1000 cached, 20 out, $0.00475"},
		"Messages, not streamed": {messages, wholeReply, "100 in, 0 cached, 20 out, $0.001"},
		"Messages, with CRLF": {
			messages, "event: x\r\ndata:" + wholeReply + "\r\n\r\n", "100 in, 0 cached, 20 out, $0.001",
		},
		"Messages, with a long event": {
			messages, events(`{"pad":"` + strings.Repeat("x", 1<<20) + `",` + wholeReply[1:]),
			"100 in, 0 cached, 20 out, $0.001",
		},
		"Messages, only an error": {messages, events(`{"type":"error","error":{}}`), "0 in, 0 cached, 0 out, $0"},
		"Responses": {
			"/v1/responses", events(`{"response":{"usage":null}}`, `{"delta":"Hi"}`, `{"response":`+response+`}`),
			"1000 in, 900 cached, 20 out, $0.0129",
		},
		"Responses, not streamed": {"/v1/responses", response, "1000 in, 900 cached, 20 out, $0.0129"},
		"Chat, with thinking in the total": {completions, events(
			`{"model":"gpt-6-astra","usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":120}}`, "[DONE]",
		), "100 in, 0 cached, 20 out, $0.002"},
		"Chat, with a router's cost": {
			completions, `{"usage":{"prompt_tokens":100,"completion_tokens":20,"cost":0.5}}`,
			"100 in, 0 cached, 20 out, $0.5",
		},
		"Google": {
			generate, events(begun, strings.Join(strings.Fields(finished), "")),
			"1000 in, 800 cached, 100 out, $0.00135",
		},
		"Google, as an array": {
			generate, "[" + begun + "\n,\r\n" + finished + "\n]", "1000 in, 800 cached, 100 out, $0.00135",
		},
		"Ollama, on loopback": {
			"/api/chat", `{"model":"qwen3"}` + "\n" + `{"done":true,"prompt_eval_count":100,"eval_count":20}` + "\n",
			"100 in, 0 cached, 20 out, $0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compressing := func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Encoding", "gzip")
				packer := gzip.NewWriter(w)
				fmt.Fprint(packer, c.reply)
				_ = packer.Close()
			}
			for _, provider := range []http.HandlerFunc{answer(c.reply), compressing} {
				r := newRig(t, provider)
				equal(t, "the reply is unchanged", r.post(c.path, "{}").body == c.reply, true)
				equal(t, "the usage", r.usage(), c.want)
			}
		})
	}
}

func TestEachModelOfACallHasItsOwnPrice(t *testing.T) {
	t.Parallel()
	r := newRig(t, answer(`{"usage":{"input_tokens":100000}}`), func(s *settings) {
		s.Pricing = config.Pricing{"ours": {Input: 2}}
	})
	for _, model := range []string{"claude-haiku-4-5", "claude-opus-5", "ours", "unpriced-and-local"} {
		r.post(messages, `{"model":"`+model+`"}`)
	}
	r.post(messages+"/count_tokens", question)
	equal(t, "the usage", r.usage(), "400000 in, 0 cached, 0 out, $0.8")
	equal(t, "the main model", r.meter.Result().Model, "claude-opus-5")
}

func TestAStreamThatDoesNotAskForItsUsageIsCountedAndDoesNotGetIt(t *testing.T) {
	t.Parallel()
	const piece = `{"choices":[{"delta":{"content":"12345678"}}]}`
	const usage = `{"choices":[],"usage":{"prompt_tokens":100}}`
	wanted := map[bool]string{false: "100 in, 0 cached, 0 out, $0", true: "3 in, 0 cached, 2 out, $0"}
	for objects, want := range wanted {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			switch asked := strings.Contains(string(body), `"include_usage":true`); {
			case asked && objects:
				http.Error(w, "Unknown field stream_options", http.StatusUnprocessableEntity)
			case asked:
				fmt.Fprint(w, events(piece, usage))
			default:
				fmt.Fprint(w, events(piece))
			}
		})
		equal(t, "the reply", strings.TrimSpace(r.post(completions, `{"stream":true}`).body), "data: "+piece)
		equal(t, "the usage", r.usage(), want)
	}
}

func TestAStreamIsPassedOnAndReportedAsItComes(t *testing.T) {
	t.Parallel()
	reports, goOn := make(chan string, 10), make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		equal(t, "the report before any reply", <-reports, "6 in, 0 cached, 0 out, $3e-05, estimated")
		flush(w, events(messageStart))
		<-goOn
		flush(w, events(`{"type":"message_delta","usage":{"output_tokens":20}}`))
	}, func(s *settings) { s.OnUsage = func(soFar agent.Result) { reports <- describe(soFar.Usage) } })

	body := r.open(messages, question)
	first, _ := bufio.NewReader(body).ReadString('\n')
	equal(t, "the first event", first, "data: "+messageStart+"\n")
	equal(t, "the report with it", <-reports, "100 in, 0 cached, 1 out, $0.000525, estimated")

	_ = body.Close() // the rest is paid for, though nobody waits for it
	close(goOn)
	equal(t, "the last report", <-reports, "100 in, 0 cached, 20 out, $0.001")
}

func TestARequestThatIsCutOffStillCounts(t *testing.T) {
	t.Parallel()
	long := `{"model":"claude-opus-5","system":"` + strings.Repeat("abc ", 990) + `..."}`
	t.Run("by the provider", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			flush(w, events(messageStart, `{"delta":{"thinking":"`+strings.Repeat("hmm ", 20)+`"}}`))
			panic(http.ErrAbortHandler)
		})
		equal(t, "the reply looks whole", r.post(messages, long).err == nil, false)
		equal(t, "the usage", r.usage(), "100 in, 0 cached, 20 out, $0.001, estimated")
		equal(t, "an outage", r.troubleKind(), agent.Outage)
	})
	t.Run("by the end of the call", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			flush(w, "")
			<-request.Context().Done()
		})
		defer r.open(messages, long).Close()
		equal(t, "the usage", r.usage(), "1000 in, 0 cached, 0 out, $0.005, estimated")
	})
	t.Run("but not one that is refused", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
		r.post(messages, long)
		equal(t, "the usage", r.usage(), "0 in, 0 cached, 0 out, $0")
		equal(t, "a rate limit", r.troubleKind(), agent.RateLimited)
	})
}

func TestTheRequestAfterACapIsRefused(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]func(*settings){
		"cost":   func(s *settings) { s.MaxCostUSD = 0.003 },
		"tokens": func(s *settings) { s.MaxTokens = 300 },
	} {
		var requests, stops atomic.Int64
		r := newRig(t, counting(&requests), limit, func(s *settings) { s.OnSpent = func() { stops.Add(1) } })
		for range 3 {
			equal(t, name, r.post(messages, question).status, http.StatusOK)
		}
		equal(t, "stops before the next request", stops.Load(), 0)
		equal(t, name, r.post(messages, question).status, http.StatusPaymentRequired)
		equal(t, "requests and stops", fmt.Sprint(requests.Load(), stops.Load()), "3 1")
	}
}

func TestParallelRequestsCannotRunPastACap(t *testing.T) {
	t.Parallel()
	// Each request is estimated at about as many tokens as it uses, and the cap is enough for ten requests.
	body := `{"model":"claude-opus-5","system":"` + strings.Repeat("abc ", 111) + `"}`
	var requests atomic.Int64
	r := newRig(t, counting(&requests), func(s *settings) { s.MaxTokens = 1200 })
	var asking sync.WaitGroup
	for range 50 {
		asking.Go(func() { r.post(messages, body) })
	}
	asking.Wait()
	equal(t, "requests", requests.Load(), 10)
	equal(t, "the usage", r.usage(), "1000 in, 0 cached, 200 out, $0.01")
}

func TestOnlyAProvidersOwnFailureIsItsTrouble(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		body   string
		want   agent.FailureKind
	}{
		{http.StatusBadRequest, "Your credit balance is too low", agent.BadCredentials},
		{http.StatusBadRequest, "API key not valid.", agent.BadCredentials},
		{http.StatusBadRequest, "The prompt is too long", ""},
		{http.StatusTooManyRequests, "Slow down", agent.RateLimited},
	} {
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			http.Error(w, c.body, c.status)
		})
		equal(t, "the body", r.post(messages, question).body, c.body+"\n")
		equal(t, c.body, r.troubleKind(), c.want)
		trouble, model := r.meter.Trouble()
		equal(t, "the model", model, "claude-opus-5")
		equal(t, "it has the time of the reset", trouble != nil && !trouble.ResetAt.IsZero(), c.want != "")
	}
}

func TestARequestThatOutlastsItsCallIsCountedAndIsNoOutage(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	r := newRig(t, func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.ReadAll(request.Body)
		close(arrived)
		<-request.Context().Done()
	})
	var program sync.WaitGroup
	defer program.Wait()
	program.Go(func() { r.post(messages, question) })
	<-arrived
	equal(t, "it is estimated", strings.HasSuffix(r.usage(), "estimated"), true)
	equal(t, "the trouble", r.troubleKind(), "")
}
