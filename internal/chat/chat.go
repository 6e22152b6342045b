// Package chat is a conversation between the user and a team of agents that @mention
// each other. It decides who is told what, and keeps the session; it shows nothing.
package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/chat/backend"
	"github.com/openswarm/openswarm/internal/chat/mention"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/redact"
)

// EventKind says what an [Event] reports.
type EventKind int

// An agent's events come in this order: Asked, any of Wrote and Used, then Replied, Failed or Stopped.
const (
	Asked   EventKind = iota
	Wrote             // Text is the next piece of the reply
	Used              // Text is a tool's name
	Replied           // Text is the whole reply
	Failed            // Text says why, and what to do
	Stopped
	Noticed // Text is for the user, such as a limit that was reached
	Traced  // Text is a detail, for those who ask for them
)

// Event is something to show. Its text may be an agent's, so it must be escaped.
type Event struct {
	Kind  EventKind
	Agent string
	Text  string
	// Live says that the agent is speaking to the user, who should see the pieces as they come.
	Live bool
	// Aside says that the reply is no part of the conversation.
	Aside bool
}

// Options are the parts of a [Conversation].
type Options struct {
	Team *team.Team
	// Backends has each agent's backend, by the agent's name.
	Backends map[string]backend.Backend
	Session  *session.File
	// Secrets are kept out of the session, and out of what one agent passes to another.
	Secrets *redact.Secrets
	// Observe is called from many goroutines, and must not call the conversation.
	Observe func(Event)
}

// Conversation is safe for concurrent use.
type Conversation struct {
	team         *team.Team
	participants map[string]*participant
	secrets      *redact.Secrets
	observe      func(Event)

	mu      sync.Mutex
	session *session.File
	// leading says that the master is at work, and will get to what is unheard.
	leading bool
	// questions are the user's messages among the unheard.
	questions []string
	// unsaved says that the last save failed, and that the user knows.
	unsaved bool
}

// New continues the session. It calls no agent.
func New(opts Options) *Conversation {
	c := &Conversation{
		team: opts.Team, participants: map[string]*participant{}, secrets: opts.Secrets, observe: opts.Observe,
		session: opts.Session,
	}
	for _, agent := range opts.Team.Agents {
		c.participants[agent.Name] = &participant{
			Agent: agent, backend: opts.Backends[agent.Name], turnLock: make(chan struct{}, 1),
		}
	}
	c.session.Team = session.Team{Master: opts.Team.Master, Agents: opts.Team.Names()}
	return c
}

// Work is what a message sets going. It returns an error if the user got no answer,
// of which the observer has been told. Cancelling ctx stops it and loses nothing.
type Work func(ctx context.Context) error

// Hear takes a message from the user, and returns the work that the caller must run for
// it, beside any other. There is none if the master is at work: its next step has the message.
func (c *Conversation) Hear(text string) []Work {
	text = c.secrets.Clean(text)
	addressed := mention.Opening(text, c.team.Names())
	specialists := slices.DeleteFunc(slices.Clone(addressed), func(name string) bool { return name == c.team.Master })
	if first, _, _ := strings.Cut(text, " "); len(addressed) == 0 && strings.HasPrefix(first, "@") {
		c.observe(Event{
			Kind: Noticed,
			Text: fmt.Sprintf("%.80s is not in the team, so this goes to the master. The team is @%s.", first,
				strings.Join(c.team.Names(), ", @")),
		})
	}

	var work []Work
	if len(specialists) > 0 {
		work = append(work, func(ctx context.Context) error { return c.askDirectly(ctx, text, specialists) })
	}
	c.change(func(s *session.Session) {
		s.Record(session.Event{Type: session.UserMessage, Content: text})
		if len(addressed) > 0 && len(addressed) == len(specialists) {
			return
		}
		if c.leading || len(s.Unheard) > 0 {
			s.Unheard = append(s.Unheard, fromUser(text))
		} else {
			s.Unheard = append(s.Unheard, text)
		}
		c.questions = append(c.questions, text)
		if !c.leading {
			c.leading, work = true, append(work, c.lead)
		}
	})
	return work
}

// Look lets see read the session, which it must not keep.
func (c *Conversation) Look(see func(*session.File)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	see(c.session)
}

// edit changes the session in memory.
func (c *Conversation) edit(do func(*session.Session)) {
	c.Look(func(file *session.File) { do(file.Session) })
}

// change edits the session and saves it. A failure to save does not end the conversation.
func (c *Conversation) change(do func(*session.Session)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do(c.session.Session)
	err := c.session.Save()
	if err != nil && !c.unsaved {
		c.observe(Event{
			Kind: Noticed,
			Text: fmt.Sprintf("The conversation cannot be saved: %v. Each reply tries again, "+
				"and /export writes it elsewhere.", err),
		})
	}
	c.unsaved = err != nil
}

func (c *Conversation) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.observe(Event{Kind: Noticed, Text: text})
	c.change(func(s *session.Session) { s.Record(session.Event{Type: session.Notice, Content: text}) })
}

func (c *Conversation) trace(format string, args ...any) {
	c.observe(Event{Kind: Traced, Text: fmt.Sprintf(format, args...)})
}
