package fakelinear

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Session is a copy of an agent session.
type Session struct {
	ID string
	// Status follows the last activity: pending, active, awaitingInput, complete or error.
	Status string
	Plan   []PlanStep
	// Links are the addresses of its external links.
	Links []string
	// Activities are oldest first. They include people's prompts, and the ephemeral ones that Linear no longer shows.
	Activities []Activity
}

// PlanStep is one entry of a session's plan.
type PlanStep struct {
	Content, Status string
}

// Activity is something that was said in a session.
type Activity struct {
	// Type is prompt for a person's, and otherwise thought, action, elicitation, response or error.
	Type, Body string
	Ephemeral  bool
}

type session struct {
	// Session lacks its Activities.
	Session

	issueID, creator string
	// commentID is empty unless a mention opened the session.
	commentID  string
	createdAt  time.Time
	activities []*activity
}

type activity struct {
	Activity

	id, user, signal, commentID string
	createdAt                   time.Time
}

// Delegate has a user, or an automation for an empty name, delegate an issue
// to the app. That opens a session if those are on.
func (s *Server) Delegate(id, user string) {
	s.update(func() {
		if issue := s.edit(id, actor{user: user}, func(i *Issue) { i.Delegate = AppUser }); issue != nil {
			s.workspace.openSession(issue, user, "")
		}
	})
}

// Undelegate has a user take an issue away from the app.
func (s *Server) Undelegate(id, user string) { s.EditBy(id, user, func(i *Issue) { i.Delegate = "" }) }

// Mention adds a comment that begins with [AppMention], unless body mentions the
// app already. That opens a session if those are on.
func (s *Server) Mention(id, user, body string) {
	if !strings.Contains(body, AppMention) && !strings.Contains(body, AppProfile) {
		body = AppMention + " " + body
	}
	s.update(func() {
		if issue, commentID := s.writeComment(id, user, body); issue != nil {
			s.workspace.openSession(issue, user, commentID)
		}
	})
}

// Prompt has a user write in the issue's latest session, which makes a comment too.
func (s *Server) Prompt(id, user, body string) {
	s.update(func() {
		_, commentID := s.writeComment(id, user, body)
		s.addPrompt(id, activity{Activity: Activity{Body: body}, user: user, commentID: commentID})
	})
}

// PromptWithoutComment is [Server.Prompt] for a message that is in the session alone.
func (s *Server) PromptWithoutComment(id, user, body string) {
	s.update(func() { s.addPrompt(id, activity{Activity: Activity{Body: body}, user: user}) })
}

// Stop has a user stop the issue's latest session. It makes no comment, so the issue does not count as changed.
func (s *Server) Stop(id, user string) {
	s.update(func() { s.addPrompt(id, activity{Activity: Activity{Body: "Stop"}, user: user, signal: "stop"}) })
}

// Session returns an issue's latest session, which is zero if it has none.
func (s *Server) Session(id string) Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := s.latestSession(id)
	if latest == nil {
		return Session{}
	}
	copied := latest.Session
	copied.Plan, copied.Links = slices.Clone(copied.Plan), slices.Clone(copied.Links)
	for _, said := range latest.activities {
		copied.Activities = append(copied.Activities, said.Activity)
	}
	return copied
}

func (s *Server) writeComment(id, user, body string) (issue *Issue, commentID string) {
	comment := Comment{ID: uuid.NewString(), Author: user, Body: body, CreatedAt: s.workspace.now()}
	return s.edit(id, actor{user: user}, func(i *Issue) { i.Comments = append(i.Comments, comment) }), comment.ID
}

func (s *Server) latestSession(id string) *session {
	issue := s.mustFind(id)
	if issue == nil {
		return nil
	}
	sessions := s.workspace.sessionsOf(issue)
	if len(sessions) == 0 {
		return nil
	}
	return sessions[len(sessions)-1]
}

func (s *Server) addPrompt(id string, prompt activity) {
	latest := s.latestSession(id)
	if latest == nil {
		s.t.Errorf("fakelinear: the issue %s has no session", id)
		return
	}
	prompt.Type, prompt.id, prompt.createdAt = "prompt", uuid.NewString(), s.workspace.now()
	latest.activities = append(latest.activities, &prompt)
	if prompt.signal == "" {
		latest.Status = "pending"
	}
	s.workspace.addUsers(prompt.user)
}

func (w *workspace) openSession(issue *Issue, creator, commentID string) {
	if !w.sessionsOn {
		return
	}
	w.sessions = append(w.sessions, &session{
		Session: Session{ID: uuid.NewString(), Status: "pending"},
		issueID: issue.ID, creator: creator, commentID: commentID, createdAt: w.now(),
	})
}

func (w *workspace) sessionsOf(issue *Issue) []*session {
	var found []*session
	for _, s := range w.sessions {
		if s.issueID == issue.ID {
			found = append(found, s)
		}
	}
	return found
}
