package fakelinear

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/google/uuid"
)

func (w *workspace) mutationRoot() object {
	return object{
		"issueUpdate":         w.onIssue(w.updateIssue),
		"commentCreate":       w.onIssue(w.createComment),
		"attachmentCreate":    w.onIssue(createAttachment),
		"issueLabelCreate":    resolver(w.createLabel),
		"issueCreate":         resolver(w.createIssue),
		"issueRelationCreate": resolver(w.createRelation),
		"agentActivityCreate": resolver(w.createActivity),
		"agentSessionUpdate":  resolver(w.updateSession),
	}
}

// target returns the issue that a mutation's arguments name, or nil.
func (w *workspace) target(args input) *Issue {
	if named := w.targetSession(args); named != nil {
		return w.issue(named.issueID)
	}
	return w.issue(cmp.Or(args.text("id"), args.object("input").text("issueId")))
}

func (w *workspace) describe(op operation) Mutation {
	variables, _ := json.Marshal(op.variables) // they were decoded from JSON
	mutation := Mutation{Operation: op.Name, Variables: string(variables)}
	if issue := w.target(fields(op.SelectionSet)[0].ArgumentMap(op.variables)); issue != nil {
		mutation.Issue = issue.Identifier
	}
	return mutation
}

// onIssue makes a mutation of an edit, which is applied whole or not at all.
func (w *workspace) onIssue(edit func(*Issue, input) *failure) resolver {
	return func(args input) (value, *failure) {
		stored := w.target(args)
		if stored == nil || stored.Trashed {
			return nil, notFound("Issue")
		}
		edited := stored.clone()
		if failed := edit(&edited, args.object("input")); failed != nil {
			return nil, failed
		}
		w.save(stored, edited, actor{user: w.viewer})
		return object{"success": true}, nil
	}
}

func (w *workspace) updateIssue(issue *Issue, in input) *failure {
	if id, moves := in["stateId"]; moves {
		to := find(w.states, func(s *state) bool { return s.id == id })
		if to == nil {
			return notFound("WorkflowState")
		}
		if to.team.key != issue.Team {
			return invalidInput("The state belongs to another team")
		}
		issue.State = to.Name
	}
	if failed := w.relabel(issue, in.list("addedLabelIds"), issue.addLabel); failed != nil {
		return failed
	}
	if failed := w.relabel(issue, in.list("removedLabelIds"), issue.removeLabel); failed != nil {
		return failed
	}
	return w.checkLabels(issue)
}

func (w *workspace) relabel(issue *Issue, ids []value, apply func(name string)) *failure {
	for _, id := range ids {
		found := find(w.labels, func(l *label) bool { return l.id == id })
		if found == nil {
			return notFound("IssueLabel")
		}
		if !found.usableIn(issue.Team) {
			return invalidInput("The label belongs to another team")
		}
		apply(found.text)
	}
	return nil
}

// newID returns the id that the client has chosen for what it creates, or else one of ours.
func newID(in input) (string, *failure) {
	id := cmp.Or(in.text("id"), uuid.NewString())
	if parsed, err := uuid.Parse(id); err != nil || parsed.Version() != 4 {
		return "", invalidInput("Argument Validation Error: id must be a UUID v4")
	}
	return id, nil
}

func (w *workspace) createIssue(args input) (value, *failure) {
	in := args.object("input")
	id, failed := newID(in)
	owner, parent := find(w.teams, func(t *team) bool { return t.id == in.text("teamId") }), w.issue(in.text("parentId"))
	switch {
	case failed != nil:
		return nil, failed
	case owner == nil:
		return nil, notFound("Team")
	case parent == nil:
		return nil, notFound("Issue")
	case in.text("title") == "":
		return nil, invalidInput("Argument Validation Error: title must not be empty")
	case w.issue(id) != nil:
		return nil, invalidInput("conflict on insert of Issue")
	}
	issue := &Issue{ID: id, Team: owner.key, State: "Backlog", Title: in.text("title"), Description: in.text("description"), Parent: parent.Identifier, Creator: w.viewer, CreatedAt: w.now()}
	issue.UpdatedAt = issue.CreatedAt
	if failed := w.updateIssue(issue, in); failed != nil {
		return nil, failed
	}
	owner.number(issue)
	w.issues = append(w.issues, issue)
	return object{"success": true}, nil
}

func (w *workspace) createRelation(args input) (value, *failure) {
	in := args.object("input")
	id, failed := newID(in)
	blocker, blocked := w.issue(in.text("issueId")), w.issue(in.text("relatedIssueId"))
	switch {
	case failed != nil:
		return nil, failed
	case blocker == nil || blocked == nil:
		return nil, notFound("Issue")
	case slices.Contains(w.relationIDs, id):
		return nil, invalidInput("conflict on insert of IssueRelation")
	}
	w.relationIDs, blocked.BlockedBy = append(w.relationIDs, id), append(blocked.BlockedBy, blocker.Identifier)
	blocked.UpdatedAt = w.now()
	return object{"success": true}, nil
}

func (w *workspace) findRelation(args input) (value, *failure) {
	if !slices.Contains(w.relationIDs, args.text("id")) {
		return nil, notFound("IssueRelation")
	}
	return object{"type": "blocks"}, nil
}

func (w *workspace) createComment(issue *Issue, in input) *failure {
	id, failed := newID(in)
	switch {
	case failed != nil:
		return failed
	case in.text("body") == "":
		return invalidInput("Argument Validation Error: body must not be empty")
	case slices.ContainsFunc(w.comments(), func(c Comment) bool { return c.ID == id }):
		return invalidInput("conflict on insert of Comment")
	}
	issue.Comments = append(issue.Comments, Comment{ID: id, Author: w.viewer, Body: in.text("body"), CreatedAt: w.now()})
	return nil
}

func createAttachment(issue *Issue, in input) *failure {
	url := in.text("url")
	if url == "" {
		return invalidInput("Argument Validation Error: url must not be empty")
	}
	others := slices.DeleteFunc(issue.Attachments, func(a Attachment) bool { return a.URL == url })
	issue.Attachments = slices.Concat(others, []Attachment{{URL: url, Title: in.text("title")}})
	return nil
}
