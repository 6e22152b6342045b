package linear

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// timelinesPerPage keeps a request below Linear's limit on a query's complexity.
const timelinesPerPage = 25

// Timeline is who has done what to an issue.
type Timeline struct {
	Creator Actor
	// History and Sessions are oldest first. Only the viewer's sessions are listed.
	History  []HistoryEntry
	Sessions []Session
}

// HistoryEntry is one or more changes to an issue. Linear merges those that an actor makes in quick
// succession, so each happened at some time from CreatedAt to UpdatedAt.
type HistoryEntry struct {
	CreatedAt, UpdatedAt time.Time
	Actor                Actor
	// ToStateID is empty unless the state changed.
	ToStateID         string
	DelegatedToViewer bool
	// TakenFromViewer says that the viewer is the delegate no longer.
	TakenFromViewer bool
	TitleChanged    bool
	// DescriptionEditors is empty unless the description changed.
	DescriptionEditors []Actor
}

// Session is a conversation with an agent about an issue.
type Session struct {
	ID        string
	CreatedAt time.Time
	// Creator is zero if an automation or an agent opened the session.
	Creator User
	// FromComment says that a mention in a comment opened the session.
	FromComment bool
	// Prompts are oldest first.
	Prompts []Prompt
}

// Prompt is what a person has said in a session.
type Prompt struct {
	// CommentID is empty unless the prompt is a comment on the issue too.
	ID, CommentID string
	CreatedAt     time.Time
	Author        User
	Body          string
	// Stop says that the person asks the agent to stop.
	Stop bool
}

// History returns an issue's history, oldest first.
func (c *Client) History(ctx context.Context, issueID string) ([]HistoryEntry, error) {
	return c.completeHistory(ctx, issueID, historyPage{PageInfo: pageInfo{HasNextPage: true}})
}

// Timelines returns the timelines of issues by their ids. It leaves out the issues that do not exist.
func (c *Client) Timelines(ctx context.Context, issueIDs []string) (map[string]Timeline, error) {
	timelines := map[string]Timeline{}
	for batch := range slices.Chunk(issueIDs, timelinesPerPage) {
		reply, err := listTimelines(ctx, c.api, batch, len(batch))
		if err != nil {
			return nil, err
		}
		for _, node := range reply.Issues.Nodes {
			timeline, err := c.completeTimeline(ctx, node)
			if isKind(err, NotFound) {
				continue // it was deleted since its page was read
			} else if err != nil {
				return nil, err
			}
			timelines[node.Id] = timeline
		}
	}
	return timelines, nil
}

func (c *Client) completeTimeline(ctx context.Context, node timelineNode) (Timeline, error) {
	history, err := c.completeHistory(ctx, node.Id, node.History)
	if err != nil {
		return Timeline{}, err
	}
	sessions, err := c.completeSessions(ctx, node.Id, node.AgentSessions)
	creator := newActor(node.Creator, node.BotActor, node.ExternalUserCreator.Name)
	return Timeline{Creator: creator, History: history, Sessions: sessions}, err
}

func (c *Client) completeHistory(ctx context.Context, issueID string, first historyPage) ([]HistoryEntry, error) {
	nodes, err := remainingPages(first.Nodes, first.PageInfo, func(after string) ([]historyNode, pageInfo, error) {
		reply, err := listHistory(ctx, c.api, issueID, after)
		return reply.Issue.History.Nodes, reply.Issue.History.PageInfo, err
	})
	var history []HistoryEntry
	for _, node := range nodes {
		history = append(history, node.entry())
	}
	slices.SortFunc(history, func(a, b HistoryEntry) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), a.UpdatedAt.Compare(b.UpdatedAt))
	})
	return history, err
}

func (n *historyNode) entry() HistoryEntry {
	entry := HistoryEntry{
		CreatedAt: n.CreatedAt, UpdatedAt: n.UpdatedAt, Actor: newActor(n.Actor, n.BotActor, ""),
		ToStateID: n.ToStateId, DelegatedToViewer: n.ToDelegate.IsMe, TitleChanged: n.ToTitle != "",
		TakenFromViewer: n.FromDelegate.IsMe && !n.ToDelegate.IsMe,
	}
	if n.WorkflowMetadata.Typename != "" {
		entry.Actor.Bot = cmp.Or(entry.Actor.Bot, "workflow")
	}
	for _, editor := range n.DescriptionUpdatedBy {
		entry.DescriptionEditors = append(entry.DescriptionEditors, Actor{User: editor.user()})
	}
	if n.UpdatedDescription && (len(entry.DescriptionEditors) == 0 || entry.Actor.Bot != "") {
		entry.DescriptionEditors = append(entry.DescriptionEditors, entry.Actor)
	}
	return entry
}

func (c *Client) completeSessions(ctx context.Context, issueID string, first sessionPage) ([]Session, error) {
	nodes, err := remainingPages(first.Nodes, first.PageInfo, func(after string) ([]sessionNode, pageInfo, error) {
		reply, err := moreSessions(ctx, c.api, issueID, after)
		return reply.Issue.AgentSessions.Nodes, reply.Issue.AgentSessions.PageInfo, err
	})
	if err != nil {
		return nil, err
	}
	var sessions []Session
	for _, node := range nodes {
		if !node.AppUser.IsMe {
			continue
		}
		prompts, err := c.completePrompts(ctx, node.Id, node.Activities)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, Session{
			ID: node.Id, CreatedAt: node.CreatedAt, Creator: node.Creator.user(), Prompts: prompts,
			FromComment: node.Comment.Id != "" && !node.Comment.IsArtificialAgentSessionRoot,
		})
	}
	slices.SortFunc(sessions, func(a, b Session) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return sessions, nil
}

func (c *Client) completePrompts(ctx context.Context, sessionID string, first promptPage) ([]Prompt, error) {
	nodes, err := remainingPages(first.Nodes, first.PageInfo, func(after string) ([]promptNode, pageInfo, error) {
		reply, err := morePrompts(ctx, c.api, sessionID, after)
		return reply.AgentSession.Activities.Nodes, reply.AgentSession.Activities.PageInfo, err
	})
	var prompts []Prompt
	for _, node := range nodes {
		prompt := Prompt{
			ID: node.Id, CommentID: node.SourceComment.Id, CreatedAt: node.CreatedAt, Author: node.User.user(),
			Stop: node.Signal == AgentActivitySignalStop,
		}
		if content, ok := node.Content.(*promptContentAgentActivityPromptContent); ok {
			prompt.Body = content.Body
		}
		prompts = append(prompts, prompt)
	}
	slices.SortFunc(prompts, func(a, b Prompt) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return prompts, err
}
