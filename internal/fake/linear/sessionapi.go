package fakelinear

import (
	"cmp"
	"net/http"
	"slices"
)

// statusAfter has the types of activity that an agent may send.
var statusAfter = map[string]string{
	"thought": "active", "action": "active", "elicitation": "awaitingInput", "response": "complete", "error": "error",
}

func (w *workspace) sessionObject(s *session) object {
	return object{
		"id": s.ID, "createdAt": s.createdAt, "appUser": w.userObject(AppUser), "creator": w.optionalUser(s.creator),
		"issue": resolver(func(input) (value, *failure) {
			issue := w.issue(s.issueID)
			return when(issue != nil, w.issueNode(issue)), nil
		}),
		"comment":    object{"id": cmp.Or(s.commentID, "root-"+s.ID), "isArtificialAgentSessionRoot": s.commentID == ""},
		"activities": connection(func() []node { return w.activitiesOf(s) }),
	}
}

// artificialRoots returns the comments, by nobody, that start the threads of the sessions that no comment opened.
func (w *workspace) artificialRoots(issue *Issue) []node {
	var roots []node
	for _, s := range w.sessionsOf(issue) {
		if s.commentID == "" {
			roots = append(roots, object{
				"id": "root-" + s.ID, "body": "This thread is for an agent session with " + AppMention + ".",
				"createdAt": s.createdAt, "updatedAt": s.createdAt,
				"isArtificialAgentSessionRoot": true, "agentSession": object{"id": s.ID},
			})
		}
	}
	return roots
}

func (w *workspace) activitiesOf(s *session) []node {
	owner := w.sessionObject(s)
	return nodes(s.activities, func(a *activity) object {
		return object{
			"id": a.id, "createdAt": a.createdAt, "type": a.Type, "signal": orNull(a.signal), "agentSession": owner,
			"user": w.userObject(a.user), "sourceComment": when(a.commentID != "", object{"id": a.commentID}),
			"content": when(a.Type == "prompt", object{"__typename": "AgentActivityPromptContent", "body": w.uploads.sign(a.Body)}),
		}
	})
}

func (w *workspace) allActivities() []node {
	var all []node
	for _, s := range w.sessions {
		all = append(all, w.activitiesOf(s)...)
	}
	return all
}

// targetSession returns the session that a field's arguments name, or nil.
func (w *workspace) targetSession(args input) *session {
	id := cmp.Or(args.text("id"), args.object("input").text("agentSessionId"))
	return find(w.sessions, func(s *session) bool { return s.ID == id })
}

func (w *workspace) writableSession(args input) (*session, *failure) {
	target := w.targetSession(args)
	switch {
	case w.viewer != AppUser:
		return nil, &failure{http.StatusOK, "forbidden", "FORBIDDEN", "Only the session's app may write to it"}
	case !w.sessionsOn:
		return nil, invalidInput("Agent sessions are not enabled for this application.")
	case target == nil || w.issue(target.issueID) == nil || w.issue(target.issueID).Trashed:
		return nil, notFound("AgentSession")
	}
	return target, nil
}

func (w *workspace) createActivity(args input) (value, *failure) {
	target, failed := w.writableSession(args)
	if failed != nil {
		return nil, failed
	}
	in := args.object("input")
	id, failed := newID(in)
	if failed != nil {
		return nil, failed
	}
	if slices.ContainsFunc(w.allActivities(), func(n node) bool { return n.field("id") == id }) {
		return nil, invalidInput("conflict on insert of AgentActivity")
	}
	said, failed := parseActivity(in)
	if failed != nil {
		return nil, failed
	}
	target.activities = append(target.activities, &activity{Activity: said, id: id, user: AppUser, createdAt: w.now()})
	target.Status = statusAfter[said.Type]
	return object{"success": true}, nil
}

func parseActivity(in input) (Activity, *failure) {
	content := in.object("content")
	said := Activity{Type: content.text("type"), Body: content.text("body"), Ephemeral: in["ephemeral"] == true}
	if said.Type == "action" && content["parameter"] != nil {
		said.Body = content.text("action")
	}
	switch {
	case statusAfter[said.Type] == "":
		return said, invalidInput("An agent cannot send an activity of this type")
	case said.Body == "":
		return said, invalidInput("The content of the activity is incomplete")
	case said.Ephemeral && statusAfter[said.Type] != "active":
		return said, invalidInput("Only a thought or an action can be ephemeral")
	}
	return said, nil
}

func (w *workspace) updateSession(args input) (value, *failure) {
	target, failed := w.writableSession(args)
	if failed != nil {
		return nil, failed
	}
	in := args.object("input")
	if in["plan"] != nil {
		plan, failed := parsePlan(in["plan"])
		if failed != nil {
			return nil, failed
		}
		target.Plan = plan
	}
	if in["externalUrls"] != nil {
		target.Links = nil
		for _, link := range in.list("externalUrls") {
			target.Links = append(target.Links, asInput(link).text("url"))
		}
	}
	return object{"success": true}, nil
}

func parsePlan(plan value) ([]PlanStep, *failure) {
	items, isList := plan.([]value)
	if !isList {
		return nil, invalidInput("The plan must be an array")
	}
	var steps []PlanStep
	for _, item := range items {
		step := PlanStep{Content: asInput(item).text("content"), Status: asInput(item).text("status")}
		if step.Content == "" || !slices.Contains([]string{"pending", "inProgress", "completed", "canceled"}, step.Status) {
			return nil, invalidInput("A step of the plan needs content and a known status")
		}
		steps = append(steps, step)
	}
	return steps, nil
}
