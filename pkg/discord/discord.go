// Package discord is a client for a bot in one Discord channel and its threads. It keeps a gateway session
// alive, and sends messages that arrive once, ping nobody and keep outside text as text.
package discord

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	defaultAPIURL = "https://discord.com"
	// requestTimeout bounds a request, and the opening of a gateway connection.
	requestTimeout = 20 * time.Second
)

// Options say where a [Client] talks.
type Options struct {
	Token     string
	ChannelID string
	// APIURL, if set, replaces https://discord.com.
	APIURL string
}

// Client is a bot in one channel. It is safe for concurrent use.
type Client struct {
	channelID string

	session          *discordgo.Session
	api              *url.URL
	handshakeTimeout time.Duration

	mu     sync.Mutex
	limits map[bucket]*limit
}

// New returns a client. It does not contact Discord.
func New(opts Options) (*Client, error) {
	if strings.TrimSpace(opts.Token) == "" || opts.ChannelID == "" {
		return nil, errors.New("a Discord bot needs both a token and a channel id")
	}
	return newClient(opts)
}

// newClient is [New] for a client that may have no channel yet.
func newClient(opts Options) (*Client, error) {
	token := strings.TrimPrefix(strings.TrimSpace(opts.Token), "Bot ")
	api, err := url.Parse(cmp.Or(opts.APIURL, defaultAPIURL))
	if err != nil || api.Host == "" {
		return nil, fmt.Errorf("%q is not a usable address for Discord; write it like %s", opts.APIURL, defaultAPIURL)
	}
	session, err := discordgo.New("Bot " + token)
	if err != nil {
		return nil, fmt.Errorf("set up the Discord client: %w", err)
	}
	// Left to itself, discordgo repeats a POST that may have landed, waits out a
	// 429 whatever the context says, and writes to the standard logger.
	session.MaxRestRetries, session.ShouldRetryOnRateLimit, session.LogLevel = 0, false, -1
	session.Client = &http.Client{
		Timeout:   requestTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
	}

	return &Client{
		channelID: opts.ChannelID, session: session, handshakeTimeout: requestTimeout,
		api: api.JoinPath("api", "v"+discordgo.APIVersion), limits: map[bucket]*limit{},
	}, nil
}

// CloseIdleConnections closes the connections that are kept for later requests.
func (c *Client) CloseIdleConnections() { c.session.Client.CloseIdleConnections() }
