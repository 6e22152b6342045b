package fakechat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
)

// MemoryChannel is the id of the bot's channel in a [Memory].
const MemoryChannel = "general"

const patience = 30 * time.Second

// Memory is the least that a chat service can be. Its ids are no numbers and its markup is nobody's, so
// a rule that passes on it depends on no real service.
type Memory struct {
	mu      sync.Mutex
	changed chan struct{}

	last     chatops.Position
	lag      time.Duration
	messages []stored // oldest first
	threads  map[string]string
	users    map[string]User
	menu     []chatops.SlashCommand
	// interactions has each click and slash command by its id.
	interactions map[string]*exchange
	// session takes the events for the bot while it is connected, and is nil otherwise.
	session chan chatops.Incoming

	down, historyDown bool
	limitedUntil      time.Time
	withheld          []Ability
	hook              func(Post) Fate
}

var _ Server = (*Memory)(nil)

type stored struct {
	Message
	position chatops.Position
	// key tells a repeated post of the bot's.
	key string
}

// NewMemory returns an empty service.
func NewMemory() *Memory {
	return &Memory{
		changed: make(chan struct{}), threads: map[string]string{}, users: map[string]User{},
		interactions: map[string]*exchange{},
	}
}

// change runs edit under the lock, and wakes whoever waits for a change.
func (m *Memory) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	close(m.changed)
	m.changed = make(chan struct{})
}

func read[Value any](m *Memory, get func() Value) Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return get()
}

func (m *Memory) nextChange() chan struct{} {
	return read(m, func() chan struct{} { return m.changed })
}

// Await implements [Server].
func (m *Memory) Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	timeout := time.After(patience)
	for changed := m.nextChange(); !done(); changed = m.nextChange() {
		select {
		case <-changed:
		case <-timeout:
			tb.Fatalf("the chat never saw %s; the bot's messages are %+v", what, m.Messages())
		}
	}
}

// nextID returns a position above all earlier ones, and its id. The caller holds the lock.
func (m *Memory) nextID() (string, chatops.Position) {
	m.last = max(m.last+1, chatops.Position(time.Now().Add(-m.lag).UnixMicro()))
	return fmt.Sprintf("m.%x", m.last), m.last
}

// add stores a message. The caller holds the lock.
func (m *Memory) add(message Message, key string) stored {
	added := stored{Message: message, key: key}
	added.ID, added.position = m.nextID()
	m.messages = append(m.messages, added)
	return added
}

// announce tells the bot of a person's message, if it is connected. The caller holds the lock.
func (m *Memory) announce(message stored) {
	if m.session != nil && !message.Author.Bot {
		m.session <- message.incoming()
	}
}

func (s stored) incoming() chatops.Incoming {
	return chatops.Incoming{
		ID: s.ID, Position: s.position, Text: s.Content, User: s.Author.neutral(), ThreadID: threadOf(s.ChannelID),
	}
}

func (u User) neutral() chatops.User { return chatops.User{ID: u.ID, Name: u.Name, Roles: u.Roles} }

func threadOf(channelID string) string {
	if channelID == MemoryChannel {
		return ""
	}
	return channelID
}

// Say implements [Server].
func (m *Memory) Say(user User, content string) { m.SayIn(MemoryChannel, user, content) }

// SayIn implements [Server].
func (m *Memory) SayIn(channelID string, user User, content string) {
	m.change(func() {
		m.users[user.ID] = user
		m.announce(m.add(Message{ChannelID: channelID, Author: user, Content: content}, ""))
	})
}

// Click implements [Server].
func (m *Memory) Click(tb testing.TB, user User, message Message, label string) Answer {
	tb.Helper()
	at := slices.IndexFunc(message.Buttons, func(b Button) bool { return b.Label == label })
	if at < 0 {
		tb.Fatalf("there is no button %s on %+v", label, message)
	}
	click := chatops.Incoming{Kind: chatops.Clicked, Text: message.Buttons[at].ID, User: user.neutral()}
	return m.interact(tb, message.ChannelID, click, nil)
}

// Slash implements [Server].
func (m *Memory) Slash(tb testing.TB, channelID string, user User, name string, options ...string) Answer {
	tb.Helper()
	m.Await(tb, "the command /"+name, func() bool { return slices.Contains(m.SlashCommands(), name) })
	values := map[string]string{}
	for _, option := range options {
		key, value, _ := strings.Cut(option, ":")
		values[key] = value
	}
	return m.interact(tb, channelID, chatops.Incoming{Kind: chatops.Slashed, Text: name, User: user.neutral()}, values)
}

func (m *Memory) interact(tb testing.TB, channelID string, used chatops.Incoming, options map[string]string) Answer {
	tb.Helper()
	m.Await(tb, "the bot connect", m.Connected)
	state := &exchange{answer: Answer{Message: Message{ChannelID: channelID}, Private: used.Kind == chatops.Clicked}}
	m.change(func() {
		used.ID, used.Position = m.nextID()
		_, isThread := m.threads[channelID]
		used.ThreadID, used.Elsewhere = threadOf(channelID), channelID != MemoryChannel && !isThread
		used.Interaction = &interaction{memory: m, ID: used.ID, Options: options}
		m.interactions[used.ID] = state
		if m.session != nil {
			m.session <- used
		}
	})
	m.Await(tb, "an answer to "+used.Text, func() bool { return read(m, func() bool { return state.answered }) })
	return read(m, func() Answer { return state.answer })
}

// Delete implements [Server].
func (m *Memory) Delete(messageID string) {
	m.change(func() {
		delete(m.threads, messageID)
		m.messages = slices.DeleteFunc(m.messages, func(s stored) bool {
			return s.ID == messageID || s.ChannelID == messageID
		})
	})
}

// Messages implements [Server].
func (m *Memory) Messages() []Message {
	return read(m, func() (messages []Message) {
		for _, s := range m.messages {
			if s.Author.ID == botID {
				messages = append(messages, s.Message)
			}
		}
		return messages
	})
}

// MessagesIn implements [Server].
func (m *Memory) MessagesIn(channelID string) []Message {
	return slices.DeleteFunc(m.Messages(), func(message Message) bool { return message.ChannelID != channelID })
}

// Threads implements [Server].
func (m *Memory) Threads() map[string]string {
	return read(m, func() map[string]string { return maps.Clone(m.threads) })
}

// SlashCommands implements [Server].
func (m *Memory) SlashCommands() []string {
	return read(m, func() (names []string) {
		for _, command := range m.menu {
			names = append(names, command.Name)
		}
		return names
	})
}

// Connected implements [Server].
func (m *Memory) Connected() bool { return read(m, func() bool { return m.session != nil }) }

// endSession disconnects the bot. The caller holds the lock.
func (m *Memory) endSession() {
	if m.session != nil {
		close(m.session)
		m.session = nil
	}
}

// SetDown implements [Server].
func (m *Memory) SetDown(down bool) {
	m.change(func() {
		m.down = down
		if down {
			m.endSession()
		}
	})
}

// SetHistoryDown implements [Server].
func (m *Memory) SetHistoryDown(down bool) { m.change(func() { m.historyDown = down }) }

// SetLag implements [Server].
func (m *Memory) SetLag(lag time.Duration) { m.change(func() { m.lag = lag }) }

// RateLimitFor implements [Server].
func (m *Memory) RateLimitFor(duration time.Duration) {
	m.change(func() { m.limitedUntil = time.Now().Add(duration) })
}

// Withhold implements [Server].
func (m *Memory) Withhold(abilities ...Ability) { m.change(func() { m.withheld = abilities }) }

// OnPost implements [Server].
func (m *Memory) OnPost(hook func(Post) Fate) { m.change(func() { m.hook = hook }) }

// ForgetSessions implements [Server].
func (m *Memory) ForgetSessions() { m.change(m.endSession) }

// ExpireNonces implements [Server]. It has nothing to forget, since each post keeps its key.
func (*Memory) ExpireNonces() {}

// Repeat implements [Server].
func (m *Memory) Repeat() {
	m.change(func() {
		for _, message := range m.messages {
			m.announce(message)
		}
	})
}
