package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/openswarm/openswarm/internal/chat/mention"
	"github.com/openswarm/openswarm/internal/chat/session"
)

// maxMentions is how many calls of specialists one message from the user can lead to.
const maxMentions = 20

// turn is all that follows from one message of the user's.
type turn struct {
	question string
	mentions atomic.Int64
	// rounds counts the times that the master has asked specialists.
	rounds int
	// closed says that the master has been told to ask nobody else.
	closed bool
}

// lead has the master take steps, for as long as it has results or the user's words to answer.
func (c *Conversation) lead(ctx context.Context) (err error) {
	t := &turn{}
	for hasResults := false; ; {
		questions, goOn := c.briefMaster(ctx, hasResults)
		if !goOn {
			return err
		}
		if len(questions) > 0 {
			t = &turn{question: strings.TrimSpace(t.question + "\n\n" + strings.Join(questions, "\n\n"))}
		}
		var reply string
		reply, err = c.ask(ctx, call{to: c.team.Master, live: true})
		hasResults = err == nil && c.delegate(ctx, t, reply)
	}
}

// briefMaster moves what is unheard into the master's history, if it is to take another step.
func (c *Conversation) briefMaster(ctx context.Context, hasResults bool) (questions []string, goOn bool) {
	c.edit(func(s *session.Session) {
		questions, c.questions = c.questions, nil
		goOn = ctx.Err() == nil && (hasResults || len(questions) > 0)
		c.leading = goOn
		if goOn {
			s.Remember(c.team.Master, session.User, strings.Join(s.Unheard, "\n\n"))
			s.Unheard = nil
		}
	})
	return questions, goOn
}

// delegate asks the agents that the master's reply mentions, and reports whether it has results to answer.
func (c *Conversation) delegate(ctx context.Context, t *turn, reply string) bool {
	chain := []string{c.team.Master}
	mentions := c.mentionsIn(reply, chain)
	if len(mentions) == 0 {
		return false
	}
	if t.closed || c.team.MaxMentionDepth == 0 {
		limit := c.depthLimit()
		if t.mentions.Load() >= maxMentions {
			limit = mentionLimit()
		}
		refusals := c.refuse(c.team.Master, mentions, limit)
		c.change(func(s *session.Session) { s.Unheard = append(s.Unheard, refusals...) })
		return false
	}

	// Each result has its place from the start. So they are in the order of the mentions,
	// and after an interruption or a crash the master still learns what came of each.
	var first int
	c.edit(func(s *session.Session) {
		first = len(s.Unheard)
		for _, m := range mentions {
			s.Unheard = append(s.Unheard, threadStopped(m.Name))
		}
	})
	c.fanOut(ctx, t, chain, mentions, func(i int, result string) {
		c.change(func(s *session.Session) { s.Unheard[first+i] = result })
	})
	t.rounds++
	t.closed = t.rounds >= c.team.MaxMentionDepth || t.mentions.Load() >= maxMentions
	if t.closed {
		c.edit(func(s *session.Session) {
			if len(c.questions) == 0 && ctx.Err() == nil { // a new message lifts the limits
				s.Unheard = append(s.Unheard, lastRound)
			}
		})
	}
	return true
}

// fanOut asks agents in parallel for the last one in chain, and passes on what came of each.
func (c *Conversation) fanOut(
	ctx context.Context, t *turn, chain []string, mentions []mention.Mention, deliver func(i int, result string),
) {
	from := chain[len(chain)-1]
	allowed := t.spend(len(mentions))
	for i, refusal := range c.refuse(from, mentions[allowed:], mentionLimit()) {
		deliver(allowed+i, refusal)
	}
	var threads sync.WaitGroup
	for i, m := range mentions[:allowed] {
		c.trace("@%s asks @%s: %s", from, m.Name, m.Task)
		c.edit(func(s *session.Session) {
			s.Record(session.Event{
				Type: session.ThreadStart, From: from, To: m.Name, Message: m.Task, Depth: len(chain),
			})
		})
		threads.Go(func() {
			reply, err := c.thread(ctx, t, chain, call{
				to: m.Name, message: assignment(t.question, from, m), depth: len(chain),
			})
			deliver(i, threadResult(m.Name, reply, err))
		})
	}
	threads.Wait()
}

// spend returns how many of the wanted mentions the turn still allows.
func (t *turn) spend(wanted int) int {
	before := int(t.mentions.Add(int64(wanted))) - wanted
	return min(wanted, max(maxMentions-before, 0))
}

// thread returns a specialist's last word: its reply or, if that asks others, its answer to theirs.
func (c *Conversation) thread(ctx context.Context, t *turn, chain []string, first call) (string, error) {
	reply, err := c.ask(ctx, first)
	chain = append(slices.Clone(chain), first.to)
	mentions := c.mentionsIn(reply, chain)
	if len(mentions) == 0 {
		return reply, err
	}
	if first.depth >= c.team.MaxMentionDepth {
		return reply + "\n\n" + strings.Join(c.refuse(first.to, mentions, c.depthLimit()), "\n"), nil
	}
	results := make([]string, len(mentions))
	c.fanOut(ctx, t, chain, mentions, func(i int, result string) { results[i] = result })
	second := first
	second.message = strings.Join(results, "\n\n")
	return c.ask(ctx, second)
}

// askDirectly takes the user's message to specialists. The master learns of it at its next step.
func (c *Conversation) askDirectly(ctx context.Context, text string, names []string) error {
	t := &turn{question: text}
	allowed := t.spend(len(names))
	if allowed < len(names) {
		c.notice("Not asked: @%s. That would pass %s.", strings.Join(names[allowed:], ", @"), mentionLimit())
	}
	errs := make([]error, allowed)
	var threads sync.WaitGroup
	for i, name := range names[:allowed] {
		threads.Go(func() {
			var reply string
			reply, errs[i] = c.thread(ctx, t, []string{c.team.Master}, call{
				to: name, message: text, depth: 1, live: len(names) == 1,
			})
			c.change(func(s *session.Session) {
				s.Unheard = append(s.Unheard, askedDirectly(name, text)+"\n"+threadResult(name, reply, errs[i]))
			})
		})
	}
	threads.Wait()
	return errors.Join(errs...)
}

// mentionsIn leaves out the agents on chain, which are waiting for this very reply.
func (c *Conversation) mentionsIn(reply string, chain []string) []mention.Mention {
	return slices.DeleteFunc(mention.Parse(reply, c.team.Names()), func(m mention.Mention) bool {
		return slices.Contains(chain, m.Name)
	})
}

func (c *Conversation) depthLimit() string {
	return fmt.Sprintf("the depth limit of %d (maxMentionDepth)", c.team.MaxMentionDepth)
}

func mentionLimit() string {
	return fmt.Sprintf("the limit of %d mentions for one message", maxMentions)
}

// refuse tells the user of mentions that a limit stops, and returns a result for each.
func (c *Conversation) refuse(from string, mentions []mention.Mention, limit string) []string {
	var names, results []string
	for _, m := range mentions {
		names, results = append(names, m.Name), append(results, threadRefused(m.Name, limit))
	}
	if len(names) > 0 {
		c.notice("%s has reached %s. Not asked: @%s.", c.team.Label(from), limit, strings.Join(names, ", @"))
	}
	return results
}
