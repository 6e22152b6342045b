package modelgateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/openswarm/openswarm/internal/pricing"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// reportInterval is how often the output of a long reply is reported.
	reportInterval = time.Second
	// A model is taken to write tokensPerStep in each whole outputStep for which its reply has been awaited.
	outputStep, tokensPerStep = 10 * time.Second, 1000
)

// exchange is one request with its reply. The meter's lock guards all but the atomic fields.
type exchange struct {
	meter *Meter
	host  string
	// asked is the model in the request, and estimate stands in for its input until the reply counts that.
	asked    string
	estimate pricing.Tokens
	// private says that the provider is on a private address, and sent that it has been sent the whole request.
	private, sent atomic.Bool

	tally      tally
	usage      agent.Usage
	reportedAt time.Time
}

// ChatTransport returns a transport for Chat Completions that the meter counts. It fails with [ErrSpent] at a cap.
func (m *Meter) ChatTransport(inner *http.Transport) http.RoundTripper {
	return chatTransport{m, inner}
}

type chatTransport struct {
	meter *Meter
	inner *http.Transport
}

func (t chatTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	asked, err := inspect(&route{read: readChat}, chatPath, body, false)
	if err != nil {
		return nil, err
	}
	return t.meter.send(r.Context(), t.inner, r, asked)
}

// send makes a request once the meter admits it, for which it waits as long as waiting lasts.
// The caller must close the reply's body.
func (m *Meter) send(
	waiting context.Context, transport *http.Transport, r *http.Request, asked request,
) (*http.Response, error) {
	if asked.read == nil {
		return roundTrip(transport, r, asked.body)
	}
	e := &exchange{meter: m, host: r.URL.Host, asked: asked.model}
	e.estimate.Input = estimateTokens(asked.body)
	e.private.Store(isPrivate(r.URL.Hostname()))
	if err := m.admit(waiting, e); err != nil {
		return nil, err
	}
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), e.trace(transport, r)))

	began := time.Now()
	reply, addedUsage, err := askForUsage(transport, r, asked)
	switch {
	case errors.Is(err, context.Canceled): // the call has ended first, which is no fault of the provider's
		e.assumeOutput(time.Since(began))
		m.end(e, e.sent.Load(), nil)
	case err != nil: // a provider that has the request may be working on it
		m.end(e, e.sent.Load(), &agent.Failure{Kind: agent.Outage, Message: "no answer from " + e.host})
	case !succeeded(reply):
		m.end(e, false, troubleOf(e.host, reply))
	default:
		reply.Body = &countedBody{
			exchange: e, source: reply.Body, lines: bufio.NewReader(reply.Body),
			read: asked.read, hidesUsage: addedUsage,
		}
	}
	return reply, err
}

// trace notes where a request has gone. A name may lead to a private address, but a proxy's says nothing.
func (e *exchange) trace(transport *http.Transport, r *http.Request) *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			if !isProxied(transport, r) {
				e.private.Store(isPrivatePeer(info.Conn))
			}
		},
		WroteRequest: func(info httptrace.WroteRequestInfo) { e.sent.Store(info.Err == nil) },
	}
}

// askForUsage sends the request with the usage asked for, and as it was if the server objects to that.
func askForUsage(transport *http.Transport, r *http.Request, asked request) (*http.Response, bool, error) {
	if asked.withUsage == nil {
		reply, err := roundTrip(transport, r, asked.body)
		return reply, false, err
	}
	reply, err := roundTrip(transport, r, asked.withUsage)
	if err != nil || (reply.StatusCode != http.StatusBadRequest && reply.StatusCode != http.StatusUnprocessableEntity) {
		return reply, true, err
	}
	complaint, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes)) // the status says enough without it
	_ = reply.Body.Close()
	if !bytes.Contains(complaint, []byte("stream_options")) {
		reply.Body = io.NopCloser(bytes.NewReader(complaint))
		return reply, true, nil
	}
	reply, err = roundTrip(transport, r, asked.body)
	return reply, false, err
}

// roundTrip follows no redirect, and refuses a reply in an encoding that the transport has not undone.
func roundTrip(transport *http.Transport, r *http.Request, body []byte) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.ContentLength = int64(len(body))
	if len(body) > 0 {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if encoding := reply.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		_ = reply.Body.Close()
		return nil, fmt.Errorf("the reply is in the encoding %.20q, which was not asked for", encoding)
	}
	return reply, nil
}

func succeeded(reply *http.Response) bool { return reply.StatusCode < http.StatusMultipleChoices }

func isRedirect(status int) bool {
	return status >= http.StatusMultipleChoices && status < http.StatusBadRequest
}

// badKeyWords are Google's, which come with the status of a bad request.
const badKeyWords = "API key not valid"

// troubleOf returns nil for a refusal that is the request's own fault. It leaves the reply's body to be read.
func troubleOf(host string, reply *http.Response) *agent.Failure {
	complaint, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes)) // the status says enough without it
	_ = reply.Body.Close()
	reply.Body = io.NopCloser(bytes.NewReader(complaint))

	status := reply.StatusCode
	trouble := &agent.Failure{Kind: agent.KindOfStatus(status), Message: fmt.Sprintf("HTTP %d from %s", status, host)}
	switch {
	case isRedirect(status):
		trouble.Kind = agent.Outage
	case agent.LacksCredit(string(complaint)), bytes.Contains(complaint, []byte(badKeyWords)):
		trouble.Kind = agent.BadCredentials
	case trouble.Kind == agent.FailedWork:
		return nil
	}
	if seconds, err := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16); err == nil {
		trouble.ResetAt = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return trouble
}

// assumeOutput estimates what a model has written of a reply that is not streamed, and that never came.
func (e *exchange) assumeOutput(waited time.Duration) {
	e.meter.mu.Lock()
	defer e.meter.mu.Unlock()
	e.estimate.Output = int64(waited/outputStep) * tokensPerStep
}

func (e *exchange) model() string { return cmp.Or(e.meter.opts.ForwardsTo, e.tally.model, e.asked) }

// priced returns the usage so far, with estimates for what the reply has not counted.
func (e *exchange) priced() agent.Usage {
	tokens := e.tally.Tokens
	if !e.tally.final {
		if tokens.Input == 0 {
			tokens = e.estimate
		}
		tokens.Output = max(tokens.Output, e.tally.outputBytes/bytesPerToken)
	}
	private := e.private.Load() && e.meter.opts.ForwardsTo == ""
	model := pricing.Model{Served: e.model(), Asked: e.asked, Private: private}
	usage := e.meter.priceOf(model).Of(tokens)
	if e.tally.costUSD > 0 {
		usage.CostUSD, usage.CostEstimated = e.tally.costUSD, false
	}
	usage.CostEstimated = usage.CostEstimated || (!e.tally.final && usage.CostUSD > 0)
	return usage
}

// update takes the reply's tally so far.
func (e *exchange) update(t tally) {
	e.meter.mu.Lock()
	defer e.meter.mu.Unlock()
	isNews := t.Input != e.tally.Input || t.final != e.tally.final
	e.tally = t
	e.usage = e.priced()
	if isNews || time.Since(e.reportedAt) >= reportInterval {
		e.reportedAt = time.Now()
		e.meter.report()
	}
}

// settle ends a request whose reply has ended with err, which is [io.EOF] if all went well.
func (e *exchange) settle(t tally, err error) {
	var trouble *agent.Failure
	if !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) && !t.final {
		trouble = &agent.Failure{Kind: agent.Outage, Message: "the reply from " + e.host + " broke off"}
	}
	onlyAnError := t.failed && t.Input == 0 && t.outputBytes == 0
	e.meter.end(e, !onlyAnError, trouble)
}
