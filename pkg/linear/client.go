// Package linear reads and writes issues through Linear's GraphQL API. It makes
// each request once, and leaves trying again to the caller: see [Error].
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
)

// Config says how to reach Linear.
type Config struct {
	// APIKey is a personal API key.
	APIKey string
	// URL is the GraphQL endpoint. It is Linear's own if empty.
	URL string
}

// Client is safe for concurrent use. Once Linear has rate limited it, its
// methods fail without making a request until the limit resets.
type Client struct {
	api graphql.Client
}

// NewClient returns a client. It makes no request.
func NewClient(cfg Config) *Client {
	return &Client{api: &endpoint{
		url: cmp.Or(cfg.URL, defaultURL), apiKey: cfg.APIKey,
		http: &http.Client{
			Timeout: requestTimeout,
			// The key goes to the configured address and no other.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}}
}

// endpoint carries the generated operations, and classifies their failures.
type endpoint struct {
	url, apiKey string
	http        *http.Client
	lastLimit   atomic.Pointer[Error]
}

func (e *endpoint) MakeRequest(ctx context.Context, request *graphql.Request, response *graphql.Response) error {
	if limit := e.lastLimit.Load(); limit != nil && time.Now().Before(limit.RetryAt) {
		return limit
	}
	var data json.RawMessage
	call := &exchange{endpoint: e}
	err := graphql.NewClient(e.url, call).MakeRequest(ctx, request, &graphql.Response{Data: &data})
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		failure := classify(err, call.header, time.Now())
		if failure.Kind == RateLimited {
			e.lastLimit.Store(failure)
		}
		return failure
	// A reply without data must not read as an empty list, in which every issue is gone.
	case json.Unmarshal(data, response.Data) != nil:
		return &Error{Kind: Outage, Message: "the reply has no usable data"}
	}
	return nil
}

// exchange authorises one request, and keeps the reply's header, which genqlient drops.
type exchange struct {
	endpoint *endpoint
	header   http.Header
}

func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", x.endpoint.apiKey)
	response, err := x.endpoint.http.Do(request) //nolint:gosec // The address is the one that the user configured.
	if err == nil {
		x.header = response.Header
	}
	return response, err
}
