package chat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	draftAttempts  = 2
	maxTitleLength = 200

	draftRequest = `Turn this discussion into one task for a coding agent that has not seen it. Ask no teammate. Reply with only this JSON object:
{"title": "one line", "description": "what to do and why, with all that was decided", "acceptanceCriteria": ["a statement that can be checked", "…"]}`
	draftCorrection = "That cannot be read. Reply with only the JSON object, " +
		"with a title and at least one acceptance criterion."
)

// DraftTask has the master turn the discussion into a task, guided by the user's wish
// if there is one. The exchange stays out of the session. No other work may be running.
// As with [Work], the observer has been told of an error.
func (c *Conversation) DraftTask(ctx context.Context, wish string) (task.Text, error) {
	speaker, about := c.participants[c.team.Master], Event{Agent: c.team.Master, Aside: true}
	speaker.turnLock <- struct{}{}
	defer func() { <-speaker.turnLock }()

	var parts []string
	c.edit(func(s *session.Session) { parts = append(slices.Clone(s.Unheard), draftRequest) })
	if wish != "" {
		parts = append(parts, fromUser(c.secrets.Clean(wish)))
	}
	exchange := []session.Message{{Role: session.User, Content: strings.Join(parts, "\n\n")}}
	for range draftAttempts {
		reply, err := c.request(ctx, speaker, about, exchange...)
		if text, ok := readDraft(reply); ok || err != nil {
			c.observe(about.ending(reply, err))
			return text, err
		}
		exchange = append(exchange, session.Message{Role: session.Assistant, Content: reply},
			session.Message{Role: session.User, Content: draftCorrection})
	}
	err := errors.New("it wrote no task with acceptance criteria; say more of what you want, and try /task again")
	c.observe(about.ending("", err))
	return task.Text{}, err
}

// readDraft takes the last object in a reply, whatever is around it.
func readDraft(reply string) (task.Text, bool) {
	var draft struct {
		Title, Description string
		AcceptanceCriteria []string
	}
	if json.Unmarshal(flow.FinalObject(agent.Result{Text: reply[:strings.LastIndex(reply, "}")+1]}), &draft) != nil {
		return task.Text{}, false
	}
	var criteria strings.Builder
	for _, criterion := range draft.AcceptanceCriteria {
		if words := strings.Fields(criterion); len(words) > 0 {
			criteria.WriteString("\n- " + strings.Join(words, " "))
		}
	}
	text := task.Text{
		Title: markdown.Line(draft.Title, maxTitleLength),
		Body: strings.TrimSpace(strings.TrimSpace(draft.Description) + "\n\n## Acceptance criteria\n" +
			criteria.String()),
	}
	return text, text.Title != "" && criteria.Len() > 0
}
