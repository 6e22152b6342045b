package discord

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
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

// snowflake is an id as a number, which rises with the time of its making.
type snowflake int64

// snowflakeOf returns 0 for what is not an id.
func snowflakeOf(id string) snowflake {
	number, _ := strconv.ParseInt(id, 10, 64)
	return snowflake(number)
}

// snowflakeBefore returns the highest id that is older than t.
func snowflakeBefore(t time.Time) snowflake {
	return snowflake(t.UnixMilli()-snowflakeEpoch)<<snowflakeShift - 1
}

func (s snowflake) time() time.Time { return time.UnixMilli(int64(s>>snowflakeShift) + snowflakeEpoch) }

// channelMessage is what we read of a message. discordgo's own type fails to
// decode one that has a component newer than the library.
type channelMessage struct {
	ID        string                `json:"id"`
	Type      discordgo.MessageType `json:"type"`
	ChannelID string                `json:"channel_id"`
	Content   string                `json:"content"`
	Author    discordgo.User        `json:"author"`
	WebhookID string                `json:"webhook_id"`
	// Member is empty in history.
	Member member `json:"member"`

	// missed says that it was written while the bot was away.
	missed bool
}

type member struct {
	User  discordgo.User `json:"user"`
	Roles []string       `json:"roles"`
}

// fromPerson is false for bots, webhooks and Discord's own notices, such as of a renamed thread.
func (m channelMessage) fromPerson() bool {
	return !m.Author.Bot && m.WebhookID == "" && (m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

// readHistory passes on the messages after the given id, newest first, until
// visit returns false or maxHistoryPages have been read.
func (c *Client) readHistory(ctx context.Context, channelID string, after snowflake, visit func(channelMessage) bool) error {
	query := url.Values{"limit": {strconv.Itoa(historyPage)}}
	for range maxHistoryPages {
		page, err := get[[]channelMessage](ctx, c, c.route(http.MethodGet, "channels", channelID, "messages"), query)
		if err != nil {
			return err
		}
		for _, message := range page {
			if snowflakeOf(message.ID) <= after || !visit(message) {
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
