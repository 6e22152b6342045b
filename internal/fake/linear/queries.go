package fakelinear

import "slices"

func nodes[Item any, Node node](items []Item, convert func(Item) Node) []node {
	converted := make([]node, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (w *workspace) queryRoot() object {
	return object{
		"viewer":          resolver(func(input) (value, *failure) { return w.userObject(w.viewer), nil }),
		"users":           connection(func() []node { return nodes(w.users, w.userObject) }),
		"teams":           connection(func() []node { return nodes(w.teams, (*team).object) }),
		"workflowStates":  connection(func() []node { return nodes(w.states, (*state).object) }),
		"issueRelation":   resolver(w.findRelation),
		"issueLabels":     connection(func() []node { return nodes(w.labels, (*label).object) }),
		"issues":          connection(func() []node { return nodes(w.issues, w.issueNode) }),
		"comments":        connection(func() []node { return nodes(w.comments(), w.commentObject) }),
		"agentSessions":   connection(func() []node { return nodes(w.sessions, w.sessionObject) }),
		"agentActivities": connection(w.allActivities),
		"agentSession": resolver(func(args input) (value, *failure) {
			if found := w.targetSession(args); found != nil {
				return w.sessionObject(found), nil
			}
			return nil, notFound("AgentSession")
		}),
		"issue": resolver(func(args input) (value, *failure) {
			if issue := w.issue(args.text("id")); issue != nil {
				return w.issueNode(issue), nil
			}
			return nil, notFound("Issue")
		}),
	}
}

func (w *workspace) comments() []Comment {
	var all []Comment
	for _, issue := range w.issues {
		all = append(all, issue.Comments...)
	}
	return all
}

func (t *team) object() object { return object{"id": t.id, "key": t.key, "name": "Team " + t.key} }

func (s *state) object() object {
	return object{"id": s.id, "name": s.Name, "type": s.Type, "position": s.position, "team": s.team.object()}
}

func (w *workspace) commentObject(c Comment) object {
	fields := object{
		"id": c.ID, "body": w.uploads.sign(c.Body), "createdAt": c.CreatedAt, "updatedAt": c.UpdatedAt,
		"isArtificialAgentSessionRoot": false, "editedAt": when(c.Edited, c.UpdatedAt),
	}
	switch {
	case c.ByBot && c.ByOutsider:
		fields["botActor"] = object{"type": "slack", "name": "Slack", "userDisplayName": c.Author}
	case c.ByBot:
		fields["botActor"] = botObject(c.Author)
	case c.ByOutsider:
		fields["externalUser"] = object{"name": c.Author}
	default:
		fields["user"] = w.optionalUser(c.Author)
	}
	if opened := find(w.sessions, func(s *session) bool { return s.commentID == c.ID }); opened != nil {
		fields["agentSession"] = object{"id": opened.ID}
	}
	return fields
}

// issueIndex spares a query a search through all issues for each one that it returns.
type issueIndex struct {
	byIdentifier map[string]*Issue
	// children are by the parent's identifier.
	children map[string][]*Issue
}

func (w *workspace) indexed() *issueIndex {
	if w.index == nil {
		w.index = &issueIndex{byIdentifier: make(map[string]*Issue, len(w.issues)), children: map[string][]*Issue{}}
		for _, issue := range w.issues {
			w.index.byIdentifier[issue.Identifier] = issue
			w.index.children[issue.Parent] = append(w.index.children[issue.Parent], issue)
		}
	}
	return w.index
}

// issueNode computes a field only when it is asked for, since a filter looks at few fields of many issues.
type issueNode struct {
	w     *workspace
	issue *Issue
}

func (w *workspace) issueNode(issue *Issue) issueNode { return issueNode{w, issue} }

func (n issueNode) field(name string) value {
	if compute := issueScalars[name]; compute != nil {
		return compute(n.issue)
	}
	if list := n.list(name); list != nil {
		return list
	}
	w, issue := n.w, n.issue
	switch name {
	case "description":
		return orNull(w.uploads.sign(issue.Description))
	case "team":
		return w.team(issue.Team).object()
	case "state":
		return w.stateOf(issue).object()
	case "assignee":
		return w.optionalUser(issue.Assignee)
	case "delegate":
		return w.optionalUser(issue.Delegate)
	case "creator":
		return w.optionalUser(issue.Creator)
	case "project":
		return when(issue.Project != "", object{"name": issue.Project})
	case "parent":
		parent := w.indexed().byIdentifier[issue.Parent]
		return when(parent != nil, w.issueNode(parent))
	}
	return nil
}

var issueScalars = map[string]func(*Issue) value{
	"id":         func(i *Issue) value { return i.ID },
	"identifier": func(i *Issue) value { return i.Identifier },
	"url":        func(i *Issue) value { return i.URL },
	"title":      func(i *Issue) value { return i.Title },
	"priority":   func(i *Issue) value { return i.Priority },
	"dueDate":    func(i *Issue) value { return orNull(i.DueDate) },
	"createdAt":  func(i *Issue) value { return i.CreatedAt },
	"updatedAt":  func(i *Issue) value { return i.UpdatedAt },
	"archivedAt": func(i *Issue) value { return when(i.Archived, i.UpdatedAt) },
	"trashed":    func(i *Issue) value { return when(i.Trashed, true) },
}

func (n issueNode) list(name string) connection {
	w, issue := n.w, n.issue
	switch name {
	case "comments":
		return func() []node { return append(w.artificialRoots(issue), nodes(issue.Comments, w.commentObject)...) }
	case "children":
		return func() []node { return nodes(w.indexed().children[issue.Identifier], w.issueNode) }
	case "inverseRelations":
		return func() []node {
			return slices.Concat(w.relations("blocks", issue.BlockedBy), w.relations("related", issue.RelatedTo))
		}
	case "labels":
		return func() []node {
			return nodes(issue.Labels, func(name string) object { return w.label(issue.Team, name).object() })
		}
	case "attachments":
		return func() []node { return nodes(issue.Attachments, n.attachmentObject) }
	case "history":
		return func() []node { return nodes(w.history[issue.ID], w.historyObject) }
	case "agentSessions":
		return func() []node { return nodes(w.sessionsOf(issue), w.sessionObject) }
	}
	return nil
}

func (n issueNode) attachmentObject(a Attachment) object {
	updatedAt := n.w.attachedAt[attachmentKey{n.issue.ID, a.URL}]
	return object{"id": a.URL, "url": n.w.uploads.sign(a.URL), "title": a.Title, "updatedAt": updatedAt}
}

func (w *workspace) relations(kind string, from []string) []node {
	var relations []node
	for _, identifier := range from {
		if other := w.indexed().byIdentifier[identifier]; other != nil {
			relations = append(relations, object{"id": kind + "-" + other.ID, "type": kind, "issue": w.issueNode(other)})
		}
	}
	return relations
}

// when returns a field that is null unless present.
func when(present bool, field value) value {
	if present {
		return field
	}
	return nil
}

func orNull(text string) value { return when(text != "", text) }
