package fakelinear

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"
)

// actor is who changes an issue. The zero actor is Linear itself.
type actor struct {
	user, bot string
	workflow  bool
}

type historyEntry struct {
	id                             string
	createdAt, updatedAt           time.Time
	by                             actor
	toStateID, toTitle, toDelegate string
	fromDelegate                   string
	updatedDescription             bool
}

// MergeHistory has an actor's successive changes to an issue share one entry of
// its history, as they do at Linear when they come within minutes.
func (s *Server) MergeHistory() { s.update(func() { s.workspace.mergeHistory = true }) }

// SkewClock puts the server's clock ahead of this machine's, or behind. Call it before anything is created.
func (s *Server) SkewClock(by time.Duration) { s.update(func() { s.workspace.skew = by }) }

// Backdate makes everything that has happened so far older by age.
func (s *Server) Backdate(age time.Duration) {
	shift := func(times ...*time.Time) {
		for _, at := range times {
			*at = at.Add(-age)
		}
	}
	s.update(func() {
		w := &s.workspace
		shift(&w.clock)
		for _, issue := range w.issues {
			shift(&issue.CreatedAt, &issue.UpdatedAt)
			for i := range issue.Comments {
				shift(&issue.Comments[i].CreatedAt, &issue.Comments[i].UpdatedAt)
			}
			for _, entry := range w.history[issue.ID] {
				shift(&entry.createdAt, &entry.updatedAt)
			}
		}
		for key, at := range w.attachedAt {
			w.attachedAt[key] = at.Add(-age)
		}
		for _, session := range w.sessions {
			shift(&session.createdAt)
			for _, activity := range session.activities {
				shift(&activity.createdAt)
			}
		}
	})
}

// save stores an edit with its times and history. A comment or an attachment
// leaves the issue's own time alone, since Linear does not promise otherwise.
func (w *workspace) save(stored *Issue, edited Issue, by actor) {
	w.addUsers(by.user, edited.Assignee)
	w.stampLists(stored, &edited)
	before, after := stored.clone(), edited.clone()
	before.Comments, before.Attachments, after.Comments, after.Attachments = nil, nil, nil, nil
	if !reflect.DeepEqual(before, after) {
		edited.UpdatedAt = w.now()
		w.record(stored, &edited, by)
	}
	*stored = edited
}

// stampLists gives the present time to the comments and attachments that are new or changed.
func (w *workspace) stampLists(before, after *Issue) {
	for i := range after.Comments {
		comment := &after.Comments[i]
		if slices.Contains(before.Comments, *comment) {
			continue
		}
		comment.UpdatedAt = w.now()
		comment.Edited = slices.ContainsFunc(before.Comments, func(earlier Comment) bool { return earlier.ID == comment.ID })
		if !comment.ByBot && !comment.ByOutsider {
			w.addUsers(comment.Author)
		}
	}
	for _, attachment := range after.Attachments {
		if !slices.Contains(before.Attachments, attachment) {
			w.attachedAt[attachmentKey{after.ID, attachment.URL}] = w.now()
		}
	}
}

func (w *workspace) record(before, after *Issue, by actor) {
	entries := w.history[after.ID]
	if !w.mergeHistory || len(entries) == 0 || entries[len(entries)-1].by != by {
		entries = append(entries, &historyEntry{id: uuid.NewString(), createdAt: after.UpdatedAt, by: by})
		w.history[after.ID] = entries
	}
	entry := entries[len(entries)-1]
	entry.updatedAt = after.UpdatedAt
	if state := w.stateOf(after); state != w.stateOf(before) {
		entry.toStateID = state.id
	}
	if after.Title != before.Title {
		entry.toTitle = cmp.Or(after.Title, "Untitled")
	}
	if after.Delegate != before.Delegate {
		entry.fromDelegate, entry.toDelegate = before.Delegate, after.Delegate
	}
	if after.Description != before.Description {
		entry.updatedDescription = true
	}
}

func (w *workspace) historyObject(e *historyEntry) object {
	return object{
		"id": e.id, "createdAt": e.createdAt, "updatedAt": e.updatedAt,
		"actor": w.optionalUser(e.by.user), "botActor": when(e.by.bot != "", botObject(e.by.bot)),
		"workflowMetadata": when(e.by.workflow, object{"__typename": "IssueHistoryWorkflowMetadata"}),
		"toStateId":        orNull(e.toStateID), "toTitle": orNull(e.toTitle), "toDelegate": w.optionalUser(e.toDelegate),
		"fromDelegate":         w.optionalUser(e.fromDelegate),
		"updatedDescription":   when(e.updatedDescription, true),
		"descriptionUpdatedBy": when(e.updatedDescription && e.by.user != "", []node{w.userObject(e.by.user)}),
	}
}
