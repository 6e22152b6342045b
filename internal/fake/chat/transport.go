package fakechat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
)

const (
	botID = "bot"
	// sessionBacklog is more events than any test sends.
	sessionBacklog = 10_000
)

// Transport returns the bot's side of the service.
func (m *Memory) Transport() chatops.Transport { return transport{m} }

type transport struct {
	*Memory
}

func (transport) Service() chatops.Service {
	return chatops.Service{
		Name: "memory", Title: "Memory", ChannelID: MemoryChannel, HasSlashCommands: true,
		ThreadAdvice: "stop withholding threads",
	}
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;")

func (transport) Escape(text string) string {
	return strings.ReplaceAll(escaper.Replace(text), "`", "&tick;")
}
func (transport) Prose(text string) string    { return escaper.Replace(text) }
func (transport) Bold(markup string) string   { return "<b>" + markup + "</b>" }
func (transport) Time(t time.Time) string     { return fmt.Sprintf("<time %d>", t.Unix()) }
func (transport) DateTime(t time.Time) string { return fmt.Sprintf("<date %d>", t.Unix()) }
func (transport) Link(threadID string) string {
	return "<link " + cmp.Or(threadID, MemoryChannel) + ">"
}

func (transport) PositionBefore(t time.Time) chatops.Position {
	return chatops.Position(t.UnixMicro() - 1)
}
func (transport) TimeOf(position chatops.Position) time.Time { return time.UnixMicro(int64(position)) }

func failure(kind chatops.ErrorKind, what string) *chatops.Error {
	return &chatops.Error{Kind: kind, Message: "Memory " + what + "."}
}

// request runs apply under the lock, unless the service is down.
func (m *Memory) request(apply func() error) (err error) {
	m.change(func() {
		if m.down {
			err = failure(chatops.Outage, "is down")
		} else {
			err = apply()
		}
	})
	return err
}

func (t transport) Listen(ctx context.Context, menu []chatops.SlashCommand, listener chatops.Listener) error {
	defer t.ForgetSessions()
	for {
		session := t.connect(ctx, menu)
		if session == nil {
			return nil
		}
		listener.SessionStarted()
		listener.HealthChanged(nil)
		for open := true; open; {
			var incoming chatops.Incoming
			select {
			case <-ctx.Done():
				return nil
			case incoming, open = <-session:
			}
			if open {
				listener.Received(incoming)
			}
		}
		listener.HealthChanged(failure(chatops.Outage, "has dropped the connection"))
	}
}

// connect waits out an outage, and returns nil if ctx ends first.
func (t transport) connect(ctx context.Context, menu []chatops.SlashCommand) chan chatops.Incoming {
	for ctx.Err() == nil {
		changed := t.nextChange()
		if read(t.Memory, func() bool { return t.down }) {
			select {
			case <-ctx.Done():
			case <-changed:
			}
			continue
		}
		session := make(chan chatops.Incoming, sessionBacklog)
		err := t.request(func() error {
			t.session, t.menu = session, menu
			return nil
		})
		if err == nil {
			return session
		}
	}
	return nil
}

func (t transport) History(_ context.Context, threadID string, after chatops.Position) ([]chatops.Incoming, error) {
	var history []chatops.Incoming
	err := t.request(func() error {
		if t.historyDown {
			return failure(chatops.Outage, "cannot show history")
		}
		for _, message := range t.messages {
			if incoming := message.incoming(); incoming.ThreadID == threadID && incoming.Position > after {
				incoming.Missed, incoming.User.Roles = true, nil
				if !message.Author.Bot {
					history = append(history, incoming)
				}
			}
		}
		return t.checkThread(threadID)
	})
	return history, err
}

// checkThread fails for a thread that does not exist. The caller holds the lock.
func (m *Memory) checkThread(threadID string) error {
	if _, exists := m.threads[threadID]; threadID != "" && !exists {
		return failure(chatops.Unavailable, "has no such thread")
	}
	return nil
}

func (t transport) Roles(_ context.Context, userID string) (roles []string, err error) {
	err = t.request(func() error {
		roles = t.users[userID].Roles
		return nil
	})
	return roles, err
}

// render shows a message whole, since the service has no limit.
func render(channelID string, m chatops.Message) Message {
	body := escaper.Replace(m.Body)
	if m.Monospace {
		body = "<pre>" + body + "</pre>"
	} else if body != "" {
		body = "> " + strings.ReplaceAll(body, "\n", "\n> ")
	}
	parts := slices.DeleteFunc([]string{m.Head, body, m.Tail}, func(part string) bool { return part == "" })
	message := Message{ChannelID: channelID, Author: User{ID: botID, Bot: true}, Content: strings.Join(parts, "\n")}
	for _, button := range m.Buttons {
		message.Buttons = append(message.Buttons, Button{ID: button.ID, Label: button.Label})
	}
	return message
}

func (t transport) Reply(ctx context.Context, reply chatops.Reply) error {
	once := chatops.Once{Key: "reply to " + reply.To}
	_, err := t.Send(ctx, chatops.Post{Message: reply.Message, ThreadID: reply.ThreadID, Once: once})
	return err
}

func (t transport) Send(_ context.Context, post chatops.Post) (id string, err error) {
	message := render(cmp.Or(post.ThreadID, MemoryChannel), post.Message)
	if err := t.callHook(Post{Message: message}); err != nil {
		return "", err
	}
	err = t.request(func() error {
		if err := t.checkPost(post.ThreadID); err != nil {
			return err
		}
		at := slices.IndexFunc(t.messages, func(s stored) bool { return s.key != "" && s.key == post.Once.Key })
		if at >= 0 {
			id = t.messages[at].ID
		} else {
			id = t.add(message, post.Once.Key).ID
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, t.callHook(Post{Message: message, Applied: true})
}

// checkPost fails if the bot may not post in the thread now. The caller holds the lock.
func (m *Memory) checkPost(threadID string) error {
	switch {
	case time.Now().Before(m.limitedUntil):
		return &chatops.Error{Kind: chatops.RateLimited, Message: "Memory has a limit.", RetryAt: m.limitedUntil}
	case threadID != "" && slices.Contains(m.withheld, PostInThreads):
		return failure(chatops.Unavailable, "withholds threads")
	}
	return m.checkThread(threadID)
}

func (m *Memory) callHook(post Post) error {
	hook := read(m, func() func(Post) Fate { return m.hook })
	if hook == nil {
		return nil
	}
	switch hook(post) {
	case Proceed:
		return nil
	case Refuse:
		return failure(chatops.Refused, "has blocked that by its moderation")
	default:
		return failure(chatops.Outage, "did not answer")
	}
}

// withMessage lets use change a message that exists, if the bot has the ability.
func (m *Memory) withMessage(id string, ability Ability, use func(*stored)) error {
	return m.request(func() error {
		at := slices.IndexFunc(m.messages, func(s stored) bool { return s.ID == id })
		if at < 0 || slices.Contains(m.withheld, ability) {
			return failure(chatops.Unavailable, "does not allow that")
		}
		use(&m.messages[at])
		return nil
	})
}

func (t transport) Edit(_ context.Context, messageID string, message chatops.Message) error {
	edited := render(MemoryChannel, message)
	return t.withMessage(messageID, EditMessages, func(s *stored) {
		s.Content, s.Buttons, s.EditedAt = edited.Content, edited.Buttons, append(s.EditedAt, time.Now())
	})
}

func (t transport) StartThread(_ context.Context, messageID, name string) error {
	return t.withMessage(messageID, OpenThreads, func(*stored) {
		t.threads[messageID] = cmp.Or(t.threads[messageID], name)
	})
}

// exchange is the service's side of an interaction.
type exchange struct {
	acknowledged, answered bool
	answer                 Answer
}

// interaction is the bot's side of it.
type interaction struct {
	memory  *Memory
	ID      string            `json:"id"`
	Options map[string]string `json:"options,omitempty"`
}

func (t transport) DecodeInteraction(data []byte) (chatops.Interaction, error) {
	decoded := &interaction{memory: t.Memory}
	return decoded, json.Unmarshal(data, decoded)
}

func (i *interaction) MarshalJSON() ([]byte, error) {
	type fields interaction
	return json.Marshal((*fields)(i))
}

func (i *interaction) Option(name string) string { return i.Options[name] }

// update lets change edit the interaction's state. For an unknown interaction, the edit is thrown away.
func (i *interaction) update(change func(*exchange)) error {
	return i.memory.request(func() error {
		change(cmp.Or(i.memory.interactions[i.ID], &exchange{}))
		return nil
	})
}

func (i *interaction) Acknowledge(context.Context) error {
	return i.update(func(e *exchange) { e.acknowledged = true })
}

func (i *interaction) Refuse(_ context.Context, markup string) error {
	return i.update(func(e *exchange) {
		e.acknowledged, e.answered, e.answer.Private, e.answer.Content = true, true, true, markup
	})
}

func (i *interaction) WasAcknowledged(context.Context) (acknowledged bool, err error) {
	err = i.update(func(e *exchange) { acknowledged = e.acknowledged })
	return acknowledged, err
}

func (i *interaction) Respond(_ context.Context, message chatops.Message) error {
	return i.update(func(e *exchange) {
		e.answered, e.answer.Message = e.acknowledged, render(e.answer.ChannelID, message)
	})
}
