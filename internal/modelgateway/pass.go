package modelgateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/redact"
)

const (
	// maxBodyBytes is twice what any provider takes.
	maxBodyBytes = 64 << 20
	// maxErrorBytes is how much of an error's body is passed back.
	maxErrorBytes = 1 << 20
	// abandonedTimeout is how long a reply is read for its usage after the program has hung up.
	abandonedTimeout = 10 * time.Minute
	// MinKeyLength tells a key from a placeholder such as "ollama", which a model may well say.
	MinKeyLength = 13
)

var (
	// hopHeaders concern one connection, and are passed on in neither direction.
	hopHeaders = strings.Fields(`Connection Keep-Alive Proxy-Authenticate Proxy-Authorization Proxy-Connection
		Te Trailer Transfer-Encoding Upgrade Content-Length Cookie Set-Cookie`)
	// withheldHeaders would change what a request does, or hide the reply's usage.
	withheldHeaders = strings.Fields(`Accept-Encoding Expect Range X-Goog-Fieldmask
		X-Http-Method X-Http-Method-Override X-Method-Override X-Original-Url X-Rewrite-Url`)
	// passedParameters are all that a model request needs of a query.
	passedParameters = []string{"alt", "api-version", "beta"}
)

// pass sends on a request that has a token, if a model call needs it.
func (g *Gateway) pass(w http.ResponseWriter, r *http.Request, to *provider, keys http.Header) {
	path, below := strings.CutPrefix(r.URL.Path, to.base.Path)
	route := findRoute(r.Method, path)
	if !below || route == nil {
		reason := fmt.Sprintf("%s %.100q is not among the model requests that it can count", r.Method, r.URL.Path)
		if r.Method == http.MethodPost { // programs probe with other methods, and do without an answer
			g.opts.Refused(reason)
		}
		refuse(w, http.StatusForbidden, reason)
		return
	}
	asked, err := g.readRequest(w, r, route)
	if err != nil {
		g.opts.Refused(err.Error())
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}

	// A provider may charge for all of a reply that nobody waits for, so the request outlives the program's.
	ctx, cancel := context.WithCancel(g.lifetime)
	defer cancel()
	abandoned := time.AfterFunc(abandonedTimeout, cancel)
	abandoned.Stop()
	defer abandoned.Stop()
	stopWatching := context.AfterFunc(r.Context(), func() { abandoned.Reset(abandonedTimeout) })
	defer stopWatching()

	outgoing := to.outgoing(ctx, r, keys)
	reply, err := g.opts.Meter.send(r.Context(), g.transport, outgoing, asked)
	switch {
	case errors.Is(err, ErrSpent):
		refuse(w, http.StatusPaymentRequired, err.Error())
	case err != nil:
		reason := fmt.Sprintf("no answer from %s: %v", to.base.Host, err)
		refuse(w, http.StatusBadGateway, redact.New(to.secrets()...).Hide(reason))
	case isRedirect(reply.StatusCode):
		_ = reply.Body.Close()
		refuse(w, http.StatusBadGateway, to.base.Host+" redirects the request, and the key follows no redirect; "+
			"correct the provider's base URL")
	default:
		defer reply.Body.Close()
		to.relay(w, reply)
	}
}

func (g *Gateway) readRequest(w http.ResponseWriter, r *http.Request, route *route) (request, error) {
	if r.Header.Get("Content-Encoding") != "" {
		return request{}, errors.New("a compressed request cannot be checked; send it plain")
	}
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), maxBodyBytes)) + bytes.MinRead)
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		return request{}, fmt.Errorf("the request is incomplete, or longer than %d MiB: %w", maxBodyBytes>>20, err)
	}
	return inspect(route, r.URL.Path, body.Bytes(), g.opts.Web)
}

// outgoing returns the request for the provider, still without its body.
func (p *provider) outgoing(ctx context.Context, r *http.Request, keys http.Header) *http.Request {
	address, query := *p.base, r.URL.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return !slices.Contains(passedParameters, name) })
	maps.Copy(query, p.base.Query())
	address.Path, address.RawQuery, address.User = r.URL.Path, query.Encode(), nil

	header := r.Header.Clone()
	for _, name := range slices.Concat(hopHeaders, withheldHeaders, slices.Collect(maps.Keys(keyHeaders))) {
		header.Del(name)
	}
	if r.Method == http.MethodPost { // the body has been checked as JSON, so the provider must read it as that
		header.Set("Content-Type", "application/json")
	}
	outgoing := &http.Request{Method: r.Method, URL: &address, Header: header}
	if password, set := p.base.User.Password(); set {
		outgoing.SetBasicAuth(p.base.User.Username(), password)
	}
	maps.Copy(header, keys)
	maps.Copy(header, p.Header)
	return outgoing.WithContext(ctx)
}

// secrets are the values that must not come back.
func (p *provider) secrets() []string {
	password, _ := p.base.User.Password()
	secrets := []string{p.Key, password}
	for name, values := range p.Header {
		secrets = append(secrets, strings.TrimPrefix(values[0], keyHeaders[name]))
	}
	for name, values := range p.base.Query() {
		if !slices.Contains(passedParameters, name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// relay passes a reply back piece by piece, and reads it to its end even if the program has gone.
func (p *provider) relay(w http.ResponseWriter, reply *http.Response) {
	hidden, body := p.secrets(), io.Reader(reply.Body)
	if succeeded(reply) {
		hidden = slices.DeleteFunc(hidden, func(secret string) bool { return len(secret) < MinKeyLength })
	} else {
		body = io.LimitReader(body, maxErrorBytes)
	}
	secrets := redact.New(hidden...)
	for name, values := range reply.Header {
		if slices.Contains(hopHeaders, name) {
			continue
		}
		for _, value := range values {
			w.Header().Add(name, secrets.Hide(value))
		}
	}
	w.WriteHeader(reply.StatusCode)
	program := programWriter{w}
	_, _ = program.Write(nil) // this sends the header

	safe := secrets.Stream(program)
	if _, err := io.Copy(safe, body); err != nil {
		panic(http.ErrAbortHandler) // a reply that was cut off must not look whole
	}
	_ = safe.Close() // programWriter does not fail
}

// programWriter sends each piece at once, and drops it if the program has hung up.
type programWriter struct{ w http.ResponseWriter }

func (p programWriter) Write(piece []byte) (int, error) {
	_, _ = p.w.Write(piece)
	_ = http.NewResponseController(p.w).Flush()
	return len(piece), nil
}

// errorBody is an error in a form that the clients of all the protocols read.
type errorBody struct {
	Type  string `json:"type"`
	Error struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
}

var errorTypes = map[int]string{
	http.StatusUnauthorized: "authentication_error", http.StatusForbidden: "permission_error",
	http.StatusPaymentRequired: "billing_error", http.StatusBadGateway: "api_error",
}

func refuse(w http.ResponseWriter, status int, reason string) {
	body := errorBody{Type: "error"}
	body.Error.Type = cmp.Or(errorTypes[status], "invalid_request_error")
	body.Error.Message = "OpenSwarm's gateway: " + reason
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the program may have gone
}
