package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

// longestPause is the most that a request waits for its rate limit. A longer
// wait is the caller's to plan.
const longestPause = 5 * time.Second

// limit is a rate limit. Requests take turns at it, and wait here: discordgo
// would wait for it too, but deaf to the context.
type limit struct {
	turn    chan struct{}
	limiter *discordgo.RateLimiter
}

func newLimit() *limit {
	return &limit{turn: make(chan struct{}, 1), limiter: discordgo.NewRatelimiter()}
}

// bucket names the requests that share a limit. Discord counts by method, by
// the id at the start of the path, and by the path's shape.
type bucket struct {
	method, resource string
	depth            int
}

// route is an endpoint with its rate limit.
type route struct {
	method string
	url    *url.URL
	*limit
}

func (c *Client) route(method string, path ...string) route {
	key := bucket{method: method, resource: strings.Join(path[:min(2, len(path))], "/"), depth: len(path)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limits[key] == nil {
		c.limits[key] = newLimit()
	}
	return route{method: method, url: c.address(path), limit: c.limits[key]}
}

// oneOff is a route with an interaction's token, which shares its limit with no other.
func (c *Client) oneOff(method string, path ...string) route {
	return route{method: method, url: c.address(path), limit: newLimit()}
}

func (c *Client) address(path []string) *url.URL {
	address := c.api
	for _, part := range path {
		address = address.JoinPath(url.PathEscape(part))
	}
	return address
}

type request struct {
	query       url.Values
	contentType string
	body        []byte
}

// call makes one request, never two, and returns the body of the response.
func (c *Client) call(ctx context.Context, to route, req request) ([]byte, error) {
	select {
	case to.turn <- struct{}{}:
		defer func() { <-to.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	left := to.limiter.GetBucket(to.method)
	wait := to.limiter.GetWaitTime(left, 1)
	if wait > longestPause {
		return nil, rateLimited(wait)
	}
	if !sleep(ctx, wait) {
		return nil, context.Cause(ctx)
	}
	address := *to.url
	address.RawQuery = req.query.Encode()
	return c.session.RequestWithLockedBucket(to.method, address.String(), req.contentType, req.body,
		to.limiter.LockBucketObject(left), 0, discordgo.WithContext(ctx))
}

func get[Response any](ctx context.Context, c *Client, from route, query url.Values) (Response, error) {
	var response Response
	body, err := c.call(ctx, from, request{query: query})
	if err != nil {
		return response, err
	}
	if err := json.Unmarshal(body, &response); err != nil {
		return response, fmt.Errorf("read its answer: %w", err)
	}
	return response, nil
}

func sendJSON[Body any](ctx context.Context, c *Client, to route, body Body) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	return c.call(ctx, to, request{contentType: "application/json", body: encoded})
}

// guildID returns the id of the channel's server.
func (c *Client) guildID(ctx context.Context) (string, error) {
	channel, err := get[struct {
		GuildID string `json:"guild_id"`
	}](ctx, c, c.route(http.MethodGet, "channels", c.channelID), nil)
	return channel.GuildID, err
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return ctx.Err() == nil
	}
}
