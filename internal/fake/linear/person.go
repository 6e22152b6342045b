package fakelinear

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
)

// AddTeam creates a team with the states in that order, and returns its id.
func (s *Server) AddTeam(key string, states ...State) string {
	added := &team{id: uuid.NewString(), key: key}
	s.update(func() {
		s.workspace.teams = append(s.workspace.teams, added)
		for position, spec := range states {
			id := uuid.NewSHA1(uuid.Nil, []byte(key+"/"+spec.Name)).String() // a stored database finds it again
			s.workspace.states = append(s.workspace.states, &state{State: spec, id: id, team: added, position: position})
		}
	})
	return added.id
}

// RenameState renames one of a team's states, which keeps its id and its issues.
func (s *Server) RenameState(teamKey, from, to string) {
	s.update(func() {
		renamed := s.workspace.stateOf(&Issue{Team: teamKey, State: from})
		if renamed == nil {
			s.t.Errorf("fakelinear: the team %s has no state %q", teamKey, from)
			return
		}
		renamed.Name = to
		for _, issue := range s.workspace.issues {
			if issue.Team == teamKey && issue.State == from {
				issue.State = to
			}
		}
	})
}

// AddIssue creates an issue, and returns it with its id and identifier.
func (s *Server) AddIssue(issue Issue) Issue {
	added := issue.clone()
	added.ID, added.Team, added.State = cmp.Or(issue.ID, uuid.NewString()), cmp.Or(issue.Team, "ENG"), cmp.Or(issue.State, "Todo")
	s.update(func() {
		added.CreatedAt, added.Creator = s.workspace.now(), cmp.Or(added.Creator, SomeMember)
		added.UpdatedAt = added.CreatedAt
		if s.settle(&added, "") {
			s.workspace.stampLists(&Issue{}, &added)
			s.workspace.addUsers(added.Creator, added.Assignee)
			s.workspace.issues = append(s.workspace.issues, &added)
		}
		issue = added.clone()
	})
	return issue
}

// Edit changes an issue as [SomeMember]. Here and below, id may also be an
// identifier, and an unknown one fails the test. change must not call the server.
func (s *Server) Edit(id string, change func(*Issue)) { s.EditBy(id, SomeMember, change) }

// EditBy is [Server.Edit] by the given user.
func (s *Server) EditBy(id, user string, change func(*Issue)) {
	s.update(func() { s.edit(id, actor{user: user}, change) })
}

// edit returns the stored issue, or nil if it has failed the test.
func (s *Server) edit(id string, by actor, change func(*Issue)) *Issue {
	stored := s.mustFind(id)
	if stored == nil {
		return nil
	}
	edited := stored.clone()
	change(&edited)
	if !s.settle(&edited, stored.Team) {
		return nil
	}
	s.workspace.save(stored, edited, by)
	return stored
}

// settle fills in what the server owns, and reports whether the issue is valid.
func (s *Server) settle(issue *Issue, formerTeam string) bool {
	w := &s.workspace
	if w.stateOf(issue) == nil {
		s.t.Errorf("fakelinear: there is no team %s with a state %q", issue.Team, issue.State)
		return false
	}
	if owner := w.team(issue.Team); owner.key != formerTeam {
		owner.number(issue)
	}
	issue.Labels = w.pickLabels(issue.Team, issue.Labels)
	for i := range issue.Comments {
		if comment := &issue.Comments[i]; comment.ID == "" {
			comment.ID, comment.CreatedAt = uuid.NewString(), w.now()
		}
	}
	return true
}

func (s *Server) mustFind(id string) *Issue {
	issue := s.workspace.issue(id)
	if issue == nil {
		s.t.Errorf("fakelinear: there is no issue %s", id)
	}
	return issue
}

// Issue returns an issue as it is now.
func (s *Server) Issue(id string) Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if issue := s.mustFind(id); issue != nil {
		return issue.clone()
	}
	return Issue{}
}

// MoveBy has a user put an issue into the state with that name.
func (s *Server) MoveBy(id, user, state string) {
	s.EditBy(id, user, func(i *Issue) { i.State = state })
}

// MoveByBot has the GitHub integration put an issue into the state with that name.
func (s *Server) MoveByBot(id, state string) {
	s.update(func() { s.edit(id, actor{bot: "GitHub"}, func(i *Issue) { i.State = state }) })
}

// MoveByWorkflow has an automation move an issue, in the name of the user who set it off.
func (s *Server) MoveByWorkflow(id, user, state string) {
	s.update(func() { s.edit(id, actor{user: user, workflow: true}, func(i *Issue) { i.State = state }) })
}

// Move has [SomeMember] put an issue into the state with that name.
func (s *Server) Move(id, state string) { s.Edit(id, func(i *Issue) { i.State = state }) }

// Assign gives an issue to a user, or to nobody for an empty name.
func (s *Server) Assign(id, user string) { s.Edit(id, func(i *Issue) { i.Assignee = user }) }

// Label puts a label on an issue, as if typed into the picker: see [Issue.Labels].
func (s *Server) Label(id, name string) { s.Edit(id, func(i *Issue) { i.addLabel(name) }) }

// AddUngroupedLabel makes a label of just that name, as the API does, where the picker would make a group.
func (s *Server) AddUngroupedLabel(name string) {
	s.update(func() { s.workspace.addLabel(label{name: name, text: name}) })
}

// Unlabel takes a label off an issue.
func (s *Server) Unlabel(id, name string) { s.Edit(id, func(i *Issue) { i.removeLabel(name) }) }

// Comment adds a person's comment to an issue.
func (s *Server) Comment(id, author, body string) {
	s.addComment(id, Comment{Author: author, Body: body})
}

// CommentByOutsider adds the comment of a person without an account, as synced from Slack.
func (s *Server) CommentByOutsider(id, name, body string) {
	s.addComment(id, Comment{Author: name, Body: body, ByOutsider: true})
}

// CommentByBot adds an integration's comment.
func (s *Server) CommentByBot(id, name, body string) {
	s.addComment(id, Comment{Author: name, Body: body, ByBot: true})
}

func (s *Server) addComment(id string, comment Comment) {
	s.Edit(id, func(i *Issue) { i.Comments = append(i.Comments, comment) })
}

// Delete puts an issue into the trash.
func (s *Server) Delete(id string) { s.Edit(id, func(i *Issue) { i.Archived, i.Trashed = true, true }) }

// Restore takes an issue out of the trash or the archive.
func (s *Server) Restore(id string) {
	s.Edit(id, func(i *Issue) { i.Archived, i.Trashed = false, false })
}

// Purge removes all trace of an issue.
func (s *Server) Purge(id string) {
	s.update(func() {
		purged := s.mustFind(id)
		s.workspace.issues = slices.DeleteFunc(s.workspace.issues, func(i *Issue) bool { return i == purged })
	})
}

func (i *Issue) addLabel(name string) {
	if !slices.Contains(i.Labels, name) {
		i.Labels = append(i.Labels, name)
	}
}

func (i *Issue) removeLabel(name string) {
	i.Labels = slices.DeleteFunc(i.Labels, func(label string) bool { return label == name })
}

// Issues returns a copy of every issue, oldest first.
func (s *Server) Issues() (issues []Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, issue := range s.workspace.issues {
		issues = append(issues, issue.clone())
	}
	return issues
}
