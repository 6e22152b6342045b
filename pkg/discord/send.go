package discord

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	nonceLength     = 25 // Discord's limit
	referenceLength = 10

	historyPage     = 100 // Discord's limit
	maxHistoryPages = 20
	// clockSlack allows for this machine's clock being ahead of Discord's.
	clockSlack = time.Hour
)

// Once makes a message land a single time, however often it is sent. The zero
// value gives no such promise.
type Once struct {
	// Key is the same for each try at a message, and differs between messages.
	// The message ends with a short reference that is made from it.
	Key string
	// FirstTry is zero on the first try, and the time of that try on later ones.
	FirstTry time.Time
}

// Send posts a message. It works whether or not the client listens, makes one
// try, and fails with an [*Error].
func (c *Client) Send(ctx context.Context, message Message, once Once) error {
	if err := c.send(ctx, message, once); err != nil {
		return c.classify(err)
	}
	return nil
}

func (c *Client) send(ctx context.Context, message Message, once Once) error {
	if once.Key == "" {
		return c.post(ctx, message.render(""), "")
	}
	nonce := nonceOf(once.Key)
	// Discord remembers a nonce for a few minutes only, and history does not show
	// it. The words will not do either: two messages may share them, and those of
	// one message may change between tries.
	reference := "\n-# ref " + nonce[:referenceLength]
	if !once.FirstTry.IsZero() {
		if landed, err := c.findInHistory(ctx, reference, once.FirstTry.Add(-clockSlack)); landed || err != nil {
			return err
		}
	}
	return c.post(ctx, message.render(reference), nonce)
}

func nonceOf(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))[:nonceLength] }

// findInHistory reports whether a bot's message since the given time ends with reference.
func (c *Client) findInHistory(ctx context.Context, reference string, since time.Time) (bool, error) {
	query := url.Values{"limit": {strconv.Itoa(historyPage)}}
	for range maxHistoryPages {
		page, err := get[[]channelMessage](ctx, c, c.history, query)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(page, func(m channelMessage) bool { return m.Author.Bot && strings.HasSuffix(m.Content, reference) }) {
			return true, nil
		}
		if len(page) < historyPage {
			break
		}
		oldest := page[len(page)-1].ID
		if posted, err := discordgo.SnowflakeTimestamp(oldest); err != nil || posted.Before(since) {
			return false, err
		}
		query.Set("before", oldest)
	}
	return false, nil
}

// outgoing stands in for discordgo's MessageSend, which has no nonce.
type outgoing struct {
	Content         string                           `json:"content"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`
}

func (c *Client) post(ctx context.Context, message rendered, nonce string) error {
	payload := outgoing{
		Content: message.content, Flags: discordgo.MessageFlagsSuppressEmbeds, Nonce: nonce, EnforceNonce: nonce != "",
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}}, // nil would be sent as null
	}
	req := request{contentType: "application/json"}
	var err error
	if message.attachment == "" {
		req.body, err = json.Marshal(payload)
	} else {
		file := &discordgo.File{Name: attachmentName, ContentType: "text/plain; charset=utf-8", Reader: strings.NewReader(message.attachment)}
		req.contentType, req.body, err = discordgo.MultipartBodyWithJSON(payload, []*discordgo.File{file})
	}
	if err != nil {
		return fmt.Errorf("encode the message: %w", err)
	}
	_, err = c.call(ctx, c.posts, req)
	return err
}
