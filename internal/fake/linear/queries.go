package fakelinear

func objects[Item any](items []Item, convert func(Item) object) []object {
	converted := make([]object, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (w *workspace) queryRoot() object {
	return object{
		"teams":          connection(func() []object { return objects(w.teams, (*team).object) }),
		"workflowStates": connection(func() []object { return objects(w.states, (*state).object) }),
		"issueRelation":  resolver(w.findRelation),
		"issueLabels":    connection(func() []object { return objects(w.labels, (*label).object) }),
		"issues":         connection(func() []object { return objects(w.issues, w.issueObject) }),
		"comments":       connection(func() []object { return objects(w.comments(), Comment.object) }),
		"issue": resolver(func(args input) (value, *failure) {
			if issue := w.issue(args.text("id")); issue != nil {
				return w.issueObject(issue), nil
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

func (c Comment) object() object {
	author := "user"
	if c.ByBot {
		author = "botActor"
	}
	return object{"id": c.ID, "body": c.Body, "createdAt": c.CreatedAt, author: userObject(c.Author)}
}

func userObject(name string) object { return object{"id": "user-" + name, "name": name} }

// issueObject leaves out what the issue lacks, which makes it null.
func (w *workspace) issueObject(issue *Issue) object {
	fields := object{
		"id": issue.ID, "identifier": issue.Identifier, "url": issue.URL, "title": issue.Title,
		"priority": issue.Priority, "createdAt": issue.CreatedAt,
		"team": w.team(issue.Team).object(), "state": w.stateOf(issue).object(),
		"comments": connection(func() []object { return objects(issue.Comments, Comment.object) }),
		"children": connection(func() []object { return w.children(issue) }),
		"inverseRelations": connection(func() []object {
			return append(w.relations("blocks", issue.BlockedBy), w.relations("related", issue.RelatedTo)...)
		}),
		"labels": connection(func() []object {
			return objects(issue.Labels, func(name string) object { return w.label(issue.Team, name).object() })
		}),
	}
	setIf := func(has bool, name string, field value) {
		if has {
			fields[name] = field
		}
	}
	setIf(issue.Description != "", "description", issue.Description)
	setIf(issue.DueDate != "", "dueDate", issue.DueDate)
	setIf(issue.Assignee != "", "assignee", userObject(issue.Assignee))
	setIf(issue.Project != "", "project", object{"name": issue.Project})
	setIf(issue.Archived, "archivedAt", w.clock)
	setIf(issue.Trashed, "trashed", true)
	return fields
}

func (w *workspace) children(parent *Issue) []object {
	var children []object
	for _, issue := range w.issues {
		if issue.Parent == parent.Identifier {
			children = append(children, w.issueObject(issue))
		}
	}
	return children
}

func (w *workspace) relations(kind string, from []string) []object {
	var relations []object
	for _, identifier := range from {
		if other := w.issue(identifier); other != nil {
			relations = append(relations, object{"id": kind + "-" + other.ID, "type": kind, "issue": w.issueObject(other)})
		}
	}
	return relations
}
