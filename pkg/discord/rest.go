package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/bwmarrin/discordgo"
)

// longestPause is the most that a request waits for its rate limit. A longer
// wait is the caller's to plan.
const longestPause = 5 * time.Second

// route is an endpoint with its rate limit. Requests take turns at it, and wait
// here: discordgo would wait for the limit too, but deaf to the context.
type route struct {
	method  string
	url     *url.URL
	turn    chan struct{}
	limiter *discordgo.RateLimiter
}

func newRoute(method string, address *url.URL) *route {
	return &route{method: method, url: address, turn: make(chan struct{}, 1), limiter: discordgo.NewRatelimiter()}
}

type request struct {
	query       url.Values
	contentType string
	body        []byte
}

// call makes one request, never two, and returns the body of the response.
func (c *Client) call(ctx context.Context, to *route, req request) ([]byte, error) {
	select {
	case to.turn <- struct{}{}:
		defer func() { <-to.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	bucket := to.limiter.GetBucket(to.url.Path)
	wait := to.limiter.GetWaitTime(bucket, 1)
	if wait > longestPause {
		return nil, rateLimited(wait)
	}
	if !sleep(ctx, wait) {
		return nil, context.Cause(ctx)
	}
	address := *to.url
	address.RawQuery = req.query.Encode()
	return c.session.RequestWithLockedBucket(to.method, address.String(), req.contentType, req.body,
		to.limiter.LockBucketObject(bucket), 0, discordgo.WithContext(ctx))
}

func get[Response any](ctx context.Context, c *Client, from *route, query url.Values) (Response, error) {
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

// channelMessage is what we read of a message. discordgo's own type fails to
// decode one that has a component newer than the library.
type channelMessage struct {
	ID        string         `json:"id"`
	ChannelID string         `json:"channel_id"`
	Content   string         `json:"content"`
	Author    discordgo.User `json:"author"`
	WebhookID string         `json:"webhook_id"`
	Member    struct {
		Roles []string `json:"roles"`
	} `json:"member"`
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
