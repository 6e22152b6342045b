// Package discord connects a bot to one Discord channel and its threads. It takes
// commands and clicks from the people who may give them, and sends messages that
// arrive once, ping nobody and keep outside text as text.
package discord

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"
)

const (
	defaultAPIURL = "https://discord.com"
	// requestTimeout bounds a request, and the opening of a gateway connection.
	requestTimeout = 20 * time.Second
)

// Options say where a [Client] talks, and to whom it listens.
type Options struct {
	Token     string
	ChannelID string
	// AllowedUsers and AllowedRoles hold the ids of those who may command the
	// bot. If both are empty, nobody may.
	AllowedUsers []string
	AllowedRoles []string
	// APIURL, if set, replaces https://discord.com.
	APIURL string
	// Logger, if set, hears of ignored commands, panics and lost replies.
	Logger *zap.Logger
}

// Client is a bot in one channel. It is safe for concurrent use.
type Client struct {
	channelID    string
	allowedUsers []string
	allowedRoles []string
	logger       *zap.Logger

	session          *discordgo.Session
	api              *url.URL
	handshakeTimeout time.Duration
	catchUpPatience  time.Duration

	mu     sync.Mutex
	limits map[bucket]*limit
}

// New returns a client. It does not contact Discord.
func New(opts Options) (*Client, error) {
	token := strings.TrimPrefix(strings.TrimSpace(opts.Token), "Bot ")
	if token == "" || opts.ChannelID == "" {
		return nil, errors.New("a Discord bot needs both a token and a channel id")
	}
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
		channelID: opts.ChannelID, allowedUsers: slices.Clone(opts.AllowedUsers), allowedRoles: slices.Clone(opts.AllowedRoles),
		logger: cmp.Or(opts.Logger, zap.NewNop()), session: session, handshakeTimeout: requestTimeout, catchUpPatience: catchUpPatience,
		api: api.JoinPath("api", "v"+discordgo.APIVersion), limits: map[bucket]*limit{},
	}, nil
}

func (c *Client) allows(userID string, roles []string) bool {
	return slices.Contains(c.allowedUsers, userID) ||
		slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(c.allowedRoles, role) })
}
