package discord

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	historyPage     = 100 // Discord's limit
	maxHistoryPages = 20

	// An id is the milliseconds since the start of 2015, followed by 22 other bits.
	snowflakeEpoch = 1420070400000
	snowflakeShift = 22
)

// Snowflake is an id as a number, which rises with the time of its making.
type Snowflake int64

// ParseSnowflake returns 0 for what is not an id.
func ParseSnowflake(id string) Snowflake {
	number, _ := strconv.ParseInt(id, 10, 64)
	return Snowflake(number)
}

// SnowflakeBefore returns the highest id that is older than t.
func SnowflakeBefore(t time.Time) Snowflake {
	return Snowflake(t.UnixMilli()-snowflakeEpoch)<<snowflakeShift - 1
}

// Time returns when the id was made.
func (s Snowflake) Time() time.Time { return time.UnixMilli(int64(s>>snowflakeShift) + snowflakeEpoch) }

// ChannelMessage is what we read of a message. discordgo's own type fails to
// decode one that has a component newer than the library.
type ChannelMessage struct {
	ID          string                `json:"id"`
	Type        discordgo.MessageType `json:"type"`
	ChannelID   string                `json:"channel_id"`
	Content     string                `json:"content"`
	Author      discordgo.User        `json:"author"`
	WebhookID   string                `json:"webhook_id"`
	Attachments []Attachment          `json:"attachments"`
	// Member is empty in history.
	Member Member `json:"member"`

	// Replayed says that the message was written while the bot was away, and has come with a resumed session.
	Replayed bool `json:"-"`
}

// Member is a user in a server.
type Member struct {
	User  discordgo.User `json:"user"`
	Roles []string       `json:"roles"`
}

// FromPerson is false for bots, webhooks and Discord's own notices, such as of a renamed thread.
func (m ChannelMessage) FromPerson() bool {
	return !m.Author.Bot && m.WebhookID == "" &&
		(m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

// History returns the messages after the given id, newest first, from a thread or else from the channel.
// It reads 2,000 at most, makes one try, and fails with an [*Error].
func (c *Client) History(ctx context.Context, threadID string, after Snowflake) ([]ChannelMessage, error) {
	var messages []ChannelMessage
	err := c.readHistory(ctx, cmp.Or(threadID, c.channelID), after, func(message ChannelMessage) bool {
		messages = append(messages, message)
		return true
	})
	if err != nil {
		return nil, c.classifyIn(threadID, err)
	}
	return messages, nil
}

// HasPosted reports whether a bot has posted a message with the same words after the given id, in a thread
// or else in the channel. If history cannot be read, it reports false.
func (c *Client) HasPosted(ctx context.Context, threadID string, after Snowflake, message Message) bool {
	content := strings.TrimSpace(compose(message, "").Content)
	var landed bool
	err := c.readHistory(ctx, cmp.Or(threadID, c.channelID), after, func(m ChannelMessage) bool {
		landed = m.Author.Bot && strings.TrimSpace(m.Content) == content
		return !landed
	})
	return landed && err == nil
}

// Roles returns the ids of a user's roles, which history leaves out. Someone who has left the server has none.
// It makes one try, and fails with an [*Error].
func (c *Client) Roles(ctx context.Context, userID string) ([]string, error) {
	guildID, err := c.guildID(ctx)
	if err != nil {
		return nil, c.classify(err)
	}
	member, err := get[Member](ctx, c, c.route(http.MethodGet, "guilds", guildID, "members", userID), nil)
	if err != nil && c.classifyExtra(err).Kind != Unavailable {
		return nil, c.classify(err)
	}
	return member.Roles, nil
}

// readHistory passes on the messages after the given id, newest first, until
// visit returns false or maxHistoryPages have been read.
func (c *Client) readHistory(
	ctx context.Context, channelID string, after Snowflake, visit func(ChannelMessage) bool,
) error {
	query := url.Values{"limit": {strconv.Itoa(historyPage)}}
	for range maxHistoryPages {
		page, err := get[[]ChannelMessage](ctx, c, c.route(http.MethodGet, "channels", channelID, "messages"), query)
		if err != nil {
			return err
		}
		for _, message := range page {
			if ParseSnowflake(message.ID) <= after || !visit(message) {
				return nil
			}
		}
		if len(page) < historyPage {
			break
		}
		query.Set("before", page[len(page)-1].ID)
	}
	return nil
}
