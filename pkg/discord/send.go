package discord

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	nonceLength     = 25 // Discord's limit
	referenceLength = 10
	maxThreadName   = 100 // Discord's limit
	// threadIdleMinutes is how long a silent thread stays listed. A message brings it back.
	threadIdleMinutes = 24 * 60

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

// Button is shown under a message, and works for as long as that exists.
type Button struct {
	// ID, of at most 100 characters, is what [Interaction.ButtonID] returns for a click.
	ID    string
	Label string
	// Danger shows the button in red.
	Danger bool
}

// Post is a message with what goes with it.
type Post struct {
	Message Message
	// ThreadID, if set, puts it in that thread instead of the channel.
	ThreadID string
	Once     Once
}

// Post posts a message and returns its id. It works whether or not the client
// listens, makes one try, and fails with an [*Error].
func (c *Client) Post(ctx context.Context, post Post) (string, error) {
	id, err := c.postOnce(ctx, post)
	if err != nil {
		return "", c.classifyIn(post.ThreadID, err)
	}
	return id, nil
}

// Reply posts the answer to the message with the id to, in a thread or else in the channel. The answer lands
// once however often it is tried, for the few minutes that Discord remembers it. Reply makes one try, and fails
// with an [*Error].
func (c *Client) Reply(ctx context.Context, threadID, to string, message Message) error {
	if _, err := c.post(ctx, threadID, compose(message, ""), nonceOf("reply to "+to)); err != nil {
		return c.classifyIn(threadID, err)
	}
	return nil
}

func (c *Client) classifyIn(threadID string, err error) *Error {
	if threadID != "" {
		return c.classifyExtra(err)
	}
	return c.classify(err)
}

func (c *Client) postOnce(ctx context.Context, post Post) (string, error) {
	if post.Once.Key == "" {
		return c.post(ctx, post.ThreadID, compose(post.Message, ""), "")
	}
	nonce := nonceOf(post.Once.Key)
	// Discord remembers a nonce for a few minutes only, and history does not show it.
	// The words will not do either: two messages may share them, and the words of one message may change between tries.
	reference := "\n-# ref " + nonce[:referenceLength]
	if !post.Once.FirstTry.IsZero() {
		var landed string
		since := SnowflakeBefore(post.Once.FirstTry.Add(-clockSlack))
		err := c.readHistory(ctx, cmp.Or(post.ThreadID, c.channelID), since, func(m ChannelMessage) bool {
			if m.Author.Bot && strings.HasSuffix(m.Content, reference) {
				landed = m.ID
			}
			return landed == ""
		})
		if landed != "" || err != nil {
			return landed, err
		}
	}
	return c.post(ctx, post.ThreadID, compose(post.Message, reference), nonce)
}

func nonceOf(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))[:nonceLength] }

func (c *Client) post(ctx context.Context, threadID string, message outgoing, nonce string) (string, error) {
	message.Nonce, message.EnforceNonce = nonce, nonce != ""
	body, err := c.submit(ctx, c.route(http.MethodPost, "channels", cmp.Or(threadID, c.channelID), "messages"), message)
	if err != nil {
		return "", err
	}
	var posted ChannelMessage
	if err := json.Unmarshal(body, &posted); err != nil {
		return "", fmt.Errorf("read its answer: %w", err)
	}
	return posted.ID, nil
}

// Edit replaces the text and the buttons of one of the bot's messages in the
// channel, and notifies nobody. It makes one try, and fails with an [*Error].
func (c *Client) Edit(ctx context.Context, messageID string, message Message) error {
	to := c.route(http.MethodPatch, "channels", c.channelID, "messages", messageID)
	if _, err := c.submit(ctx, to, compose(message, "")); err != nil {
		return c.classifyExtra(err)
	}
	return nil
}

// OpenThread gives a message in the channel a thread, unless it has one. The
// thread's id is the message's. It makes one try, and fails with an [*Error].
func (c *Client) OpenThread(ctx context.Context, messageID, name string) error {
	to := c.route(http.MethodPost, "channels", c.channelID, "messages", messageID, "threads")
	_, err := sendJSON(ctx, c, to, discordgo.ThreadStart{
		Name: fmt.Sprintf("%.*s", maxThreadName, name), AutoArchiveDuration: threadIdleMinutes,
	})
	failure := c.classifyExtra(err)
	if failure != nil && failure.code != discordgo.ErrCodeThreadAlreadyCreatedForThisMessage {
		return failure
	}
	return nil
}

// outgoing stands in for discordgo's MessageSend, which has no nonce.
type outgoing struct {
	Content         string                           `json:"content"`
	Components      []discordgo.ActionsRow           `json:"components"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`

	attachment string
}

func compose(message Message, suffix string) outgoing {
	text := message.render(suffix)
	// A nil list would be sent as null, which allows every ping and keeps old buttons.
	out := outgoing{
		Content: text.content, attachment: text.attachment, Flags: discordgo.MessageFlagsSuppressEmbeds,
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Components:      []discordgo.ActionsRow{},
	}
	var row discordgo.ActionsRow
	for _, button := range message.Buttons {
		style := discordgo.PrimaryButton
		if button.Danger {
			style = discordgo.DangerButton
		}
		row.Components = append(row.Components, discordgo.Button{
			CustomID: button.ID, Label: button.Label, Style: style,
		})
	}
	if len(message.Buttons) > 0 {
		out.Components = append(out.Components, row)
	}
	return out
}

func (c *Client) submit(ctx context.Context, to route, message outgoing) ([]byte, error) {
	if message.attachment == "" {
		return sendJSON(ctx, c, to, message)
	}
	file := &discordgo.File{
		Name: attachmentName, ContentType: "text/plain; charset=utf-8", Reader: strings.NewReader(message.attachment),
	}
	contentType, body, err := discordgo.MultipartBodyWithJSON(message, []*discordgo.File{file})
	if err != nil {
		return nil, fmt.Errorf("encode the message: %w", err)
	}
	return c.call(ctx, to, request{contentType: contentType, body: body})
}
