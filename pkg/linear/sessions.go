package linear

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Call is one of the viewer's sessions that someone has opened or written in.
type Call struct {
	SessionID, IssueID string
	// Unanswered says that the session is new, and that the agent has said nothing in it.
	Unanswered bool
}

// Calls returns each session about an issue that was opened or got a prompt after since,
// and a cursor as in [Changes.Cursor]. It makes one request for up to ten of each.
func (c *Client) Calls(ctx context.Context, since time.Time) (calls []Call, cursor time.Time, err error) {
	api := &cursorEndpoint{endpoint: c.api}
	var afterSession, afterPrompt string
	for range maxPages {
		reply, err := listCalls(ctx, api, since.UTC(), afterSession, afterPrompt)
		if err != nil {
			return nil, time.Time{}, err
		}
		sessions, prompts := reply.AgentSessions, reply.AgentActivities
		moreSessions := sessions.PageInfo.HasNextPage
		for _, node := range sessions.Nodes {
			if node.CreatedAt.After(since) {
				calls = addCall(calls, node.sessionRef, len(node.Activities.Nodes) == 0)
			} else {
				moreSessions = false // the list has no filter, and is newest first
			}
		}
		for _, node := range prompts.Nodes {
			calls = addCall(calls, node.AgentSession, false)
		}
		if !moreSessions && !prompts.PageInfo.HasNextPage {
			return calls, api.cursor, nil
		}
		afterSession = cmp.Or(sessions.PageInfo.EndCursor, afterSession)
		afterPrompt = cmp.Or(prompts.PageInfo.EndCursor, afterPrompt)
	}
	return nil, time.Time{}, &Error{Kind: Outage, Message: "a list has pages without end"}
}

func addCall(calls []Call, session sessionRef, unanswered bool) []Call {
	if !session.AppUser.IsMe || session.Issue.Id == "" {
		return calls
	}
	i := slices.IndexFunc(calls, func(call Call) bool { return call.SessionID == session.Id })
	if i < 0 {
		return append(calls, Call{SessionID: session.Id, IssueID: session.Issue.Id, Unanswered: unanswered})
	}
	calls[i].Unanswered = calls[i].Unanswered || unanswered
	return calls
}

// LatestSession returns the id of the viewer's latest session about an issue, or "" if there is none or no such issue.
func (c *Client) LatestSession(ctx context.Context, issueID string) (string, error) {
	nodes, err := allPages(func(after string) ([]sessionIDNode, pageInfo, error) {
		reply, err := listSessionIDs(ctx, c.api, issueID, after)
		return reply.Issue.AgentSessions.Nodes, reply.Issue.AgentSessions.PageInfo, err
	})
	if isKind(err, NotFound) {
		return "", nil
	}
	var latest sessionIDNode
	for _, node := range nodes {
		if node.AppUser.IsMe && node.CreatedAt.After(latest.CreatedAt) {
			latest = node
		}
	}
	return latest.Id, err
}

// ActivityType decides the status of a session after an activity.
type ActivityType string

// The types of activity that have a body.
const (
	Thought       ActivityType = "thought"
	Elicitation   ActivityType = "elicitation"
	Response      ActivityType = "response"
	ErrorActivity ActivityType = "error"
)

// NewActivity is something for an agent to say in a session.
type NewActivity struct {
	// ID is a version 4 UUID of the caller's choosing.
	ID, SessionID string
	Type          ActivityType
	// Body is Markdown.
	Body string
	// Ephemeral has the next activity replace this one. Only a [Thought] may be.
	Ephemeral bool
}

// AddActivity adds an activity, unless one with its ID exists. It is safe to repeat.
func (c *Client) AddActivity(ctx context.Context, activity NewActivity) error {
	content, err := json.Marshal(struct {
		Type ActivityType `json:"type"`
		Body string       `json:"body"`
	}{activity.Type, activity.Body})
	if err != nil {
		return fmt.Errorf("encode the activity: %w", err)
	}
	reply, err := createActivity(ctx, c.api, activity.ID, activity.SessionID, content, activity.Ephemeral)
	if !isKind(err, Refused) {
		return confirmed(reply.AgentActivityCreate.Success, err)
	}
	// Linear refuses a repeat as it does any other invalid input.
	found, lookupErr := findActivity(ctx, c.api, activity.ID)
	if lookupErr != nil || len(found.AgentActivities.Nodes) > 0 {
		return lookupErr
	}
	return err
}

// PlanStep is one entry of a session's plan.
type PlanStep struct {
	Content string     `json:"content"`
	Status  StepStatus `json:"status"`
}

// StepStatus says how far a step has come.
type StepStatus string

// The statuses of a step.
const (
	StepPending    StepStatus = "pending"
	StepInProgress StepStatus = "inProgress"
	StepCompleted  StepStatus = "completed"
	StepCanceled   StepStatus = "canceled"
)

// SetPlan replaces a session's plan.
func (c *Client) SetPlan(ctx context.Context, sessionID string, steps []PlanStep) error {
	plan, err := json.Marshal(append([]PlanStep{}, steps...)) // nil would be sent as null
	if err != nil {
		return fmt.Errorf("encode the plan: %w", err)
	}
	reply, err := setPlan(ctx, c.api, sessionID, plan)
	return confirmed(reply.AgentSessionUpdate.Success, err)
}

// SetSessionLink replaces a session's links with one.
func (c *Client) SetSessionLink(ctx context.Context, sessionID, label, url string) error {
	reply, err := setSessionLink(ctx, c.api, sessionID, label, url)
	return confirmed(reply.AgentSessionUpdate.Success, err)
}
