// Package linear reads and writes issues through Linear's GraphQL API. It repeats a request only
// with a renewed token, and otherwise leaves trying again to the caller: see [Error].
package linear

//go:generate go tool -modfile=../../tools/genqlient/go.mod genqlient
//go:generate cp schema.graphql ../../internal/fake/linear/schema.graphql

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/Khan/genqlient/graphql"
)

const (
	defaultURL     = "https://api.linear.app/graphql"
	requestTimeout = 30 * time.Second
	// renewalPause is how long no token is renewed after Linear has refused one that was new.
	renewalPause = time.Minute
)

// Config says how to reach Linear.
type Config struct {
	// APIKey is a personal API key.
	APIKey string
	// Tokens, if set, gives an app's access tokens, which are used in place of APIKey.
	Tokens TokenSource
	// URL is the GraphQL endpoint. It is Linear's own if empty.
	URL string
}

// Client is safe for concurrent use. Once Linear has rate limited it, its
// methods fail without making a request until the limit resets.
type Client struct {
	api *endpoint
}

// NewClient returns a client. It makes no request.
func NewClient(cfg Config) *Client {
	return &Client{api: &endpoint{
		url: cmp.Or(cfg.URL, defaultURL), apiKey: cfg.APIKey, tokens: cfg.Tokens,
		http: newHTTPClient(),
	}}
}

// newHTTPClient returns a client that follows no redirect, so that a secret goes to one address and no other.
func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// endpoint carries the generated operations, and classifies their failures.
type endpoint struct {
	url, apiKey string
	tokens      TokenSource
	http        *http.Client
	lastLimit   atomic.Pointer[Error]
	// newTokenRefusedAt is in Unix seconds.
	newTokenRefusedAt atomic.Int64
}

func (e *endpoint) MakeRequest(ctx context.Context, request *graphql.Request, response *graphql.Response) error {
	_, err := e.send(ctx, request, response)
	return err
}

// send makes a request, once more with a new token if Linear refuses the first, and returns the reply's header.
func (e *endpoint) send(
	ctx context.Context, request *graphql.Request, response *graphql.Response,
) (http.Header, error) {
	if limit := e.lastLimit.Load(); limit != nil && time.Now().Before(limit.RetryAt) {
		return nil, limit
	}
	token, err := e.token(ctx, "")
	if err != nil {
		return nil, err
	}
	header, err := e.sendWith(ctx, token, request, response)
	paused := time.Since(time.Unix(e.newTokenRefusedAt.Load(), 0)) < renewalPause
	if e.tokens == nil || paused || !isKind(err, BadCredentials) {
		return header, err
	}
	token, err = e.token(ctx, token)
	if err != nil {
		return nil, err
	}
	header, err = e.sendWith(ctx, token, request, response)
	if isKind(err, BadCredentials) {
		e.newTokenRefusedAt.Store(time.Now().Unix())
	}
	return header, err
}

func (e *endpoint) sendWith(
	ctx context.Context, token string, request *graphql.Request, response *graphql.Response,
) (http.Header, error) {
	var data json.RawMessage
	call := &exchange{http: e.http, authorization: e.authorization(token)}
	err := graphql.NewClient(e.url, call).MakeRequest(ctx, request, &graphql.Response{Data: &data})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		failure := classify(err, call.header, time.Now())
		if failure.Kind == RateLimited {
			e.lastLimit.Store(failure)
		}
		return nil, failure
	// A reply without data must not read as an empty list, in which every issue is gone.
	case json.Unmarshal(data, response.Data) != nil:
		return nil, &Error{Kind: Outage, Message: "the reply has no usable data"}
	}
	return call.header, nil
}

// token returns the API key, or else an access token other than the refused one.
func (e *endpoint) token(ctx context.Context, refused string) (string, error) {
	if e.tokens == nil {
		return e.apiKey, nil
	}
	return e.tokens.Token(ctx, refused)
}

func (e *endpoint) authorization(token string) string {
	if e.tokens == nil {
		return token // Linear refuses an API key that has a scheme
	}
	return "Bearer " + token
}

func (e *endpoint) credentialName() string {
	if e.tokens == nil {
		return "the API key"
	}
	return "the app"
}

// exchange authorises one request, and keeps the reply's header, which genqlient drops.
type exchange struct {
	http          *http.Client
	authorization string
	header        http.Header
}

func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", x.authorization)
	response, err := x.http.Do(request) //nolint:gosec // The address is the one that the user configured.
	if err == nil {
		x.header = response.Header
	}
	return response, err
}
