package fakelinear

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
)

// KeyUser is the author of the comments that are written through the API.
const KeyUser = "API key's user"

func (w *workspace) mutationRoot() object {
	return object{
		"issueUpdate":      w.onIssue(w.updateIssue),
		"commentCreate":    w.onIssue(w.createComment),
		"attachmentCreate": w.onIssue(createAttachment),
		"issueLabelCreate": resolver(w.createLabel),
	}
}

// target returns the issue that a mutation's arguments name, or nil.
func (w *workspace) target(args input) *Issue {
	return w.issue(cmp.Or(args.text("id"), args.object("input").text("issueId")))
}

func (w *workspace) describe(op operation) Mutation {
	mutation := Mutation{Operation: op.Name}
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
		*stored = edited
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
	return w.relabel(issue, in.list("removedLabelIds"), issue.removeLabel)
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
		apply(found.name)
	}
	return nil
}

func (w *workspace) createComment(issue *Issue, in input) *failure {
	id := cmp.Or(in.text("id"), uuid.NewString())
	switch parsed, err := uuid.Parse(id); {
	case err != nil || parsed.Version() != 4:
		return invalidInput("Argument Validation Error: id must be a UUID v4")
	case in.text("body") == "":
		return invalidInput("Argument Validation Error: body must not be empty")
	case slices.ContainsFunc(w.comments(), func(c Comment) bool { return c.ID == id }):
		return invalidInput("conflict on insert of Comment")
	}
	issue.Comments = append(issue.Comments, Comment{ID: id, Author: KeyUser, Body: in.text("body"), CreatedAt: w.now()})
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

func (w *workspace) createLabel(args input) (value, *failure) {
	in := args.object("input")
	var owner *team
	var teamKey string
	if id, scoped := in["teamId"]; scoped {
		if owner = find(w.teams, func(t *team) bool { return t.id == id }); owner == nil {
			return nil, notFound("Team")
		}
		teamKey = owner.key
	}
	if w.label(teamKey, in.text("name")) != nil {
		return nil, invalidInput("Duplicate label name")
	}
	return object{"success": true, "issueLabel": w.addLabel(owner, in.text("name")).object()}, nil
}
