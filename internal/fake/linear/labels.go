package fakelinear

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

type label struct {
	id, name string
	// text stands for it in [Issue.Labels].
	text string
	// team is nil for a label of the whole workspace.
	team *team
	// A group cannot be put on an issue, and an issue can have only one of a group's labels.
	isGroup bool
	group   *label
}

func (l *label) usableIn(teamKey string) bool { return l.team == nil || l.team.key == teamKey }

func (l *label) excludes(other *label) bool {
	return l != other && l.group != nil && l.group == other.group
}

func (l *label) object() object {
	fields := object{"id": l.id, "name": l.name, "isGroup": l.isGroup}
	if l.team != nil {
		fields["team"] = l.team.object()
	}
	if l.group != nil {
		fields["parent"] = l.group.object()
	}
	return fields
}

// label returns the label or group that text stands for in a team, or nil.
func (w *workspace) label(teamKey, text string) *label {
	return find(w.labels, func(l *label) bool { return l.usableIn(teamKey) && strings.EqualFold(l.text, text) })
}

func (w *workspace) addLabel(added label) *label {
	added.id = uuid.NewString()
	w.labels = append(w.labels, &added)
	return &added
}

// typeLabel returns the label that the picker finds for text, or else makes in the workspace.
func (w *workspace) typeLabel(teamKey, text string) *label {
	if known := w.label(teamKey, text); known != nil {
		return known
	}
	separator := strings.IndexAny(text, ":/")
	if separator < 0 {
		return w.addLabel(label{name: text, text: text})
	}
	groupName := strings.TrimSpace(text[:separator])
	group := w.label(teamKey, groupName)
	if group == nil || !group.isGroup {
		group = w.addLabel(label{name: groupName, text: groupName, isGroup: true})
	}
	return w.addLabel(label{name: strings.TrimSpace(text[separator+1:]), text: text, group: group})
}

// pickLabels returns what an issue has once a person has picked each label in turn.
// A label replaces any other of its group.
func (w *workspace) pickLabels(teamKey string, typed []string) (texts []string) {
	var picked []*label
	for _, text := range typed {
		next := w.typeLabel(teamKey, text)
		picked = append(slices.DeleteFunc(picked, next.excludes), next)
	}
	for _, l := range picked {
		texts = append(texts, l.text)
	}
	return texts
}

// checkLabels refuses what the API does not let an issue have.
func (w *workspace) checkLabels(issue *Issue) *failure {
	var seen []*label
	for _, text := range issue.Labels {
		l := w.label(issue.Team, text)
		if l.isGroup {
			return invalidInput("A label group cannot be applied to an issue")
		}
		if slices.ContainsFunc(seen, l.excludes) {
			return invalidInput("labelIds not exclusive child labels")
		}
		seen = append(seen, l)
	}
	return nil
}

// createLabel takes the name as it is: only the picker makes groups.
func (w *workspace) createLabel(args input) (value, *failure) {
	in := args.object("input")
	created := label{name: in.text("name"), text: in.text("name")}
	var teamKey string
	if id, scoped := in["teamId"]; scoped {
		created.team = find(w.teams, func(t *team) bool { return t.id == id })
		if created.team == nil {
			return nil, notFound("Team")
		}
		teamKey = created.team.key
	}
	isNamesake := func(l *label) bool { return l.usableIn(teamKey) && strings.EqualFold(l.name, created.name) }
	if slices.ContainsFunc(w.labels, isNamesake) {
		return nil, invalidInput("Duplicate label name")
	}
	if w.label(teamKey, created.text) != nil {
		created.text = strconv.Quote(created.text)
	}
	return object{"success": true, "issueLabel": w.addLabel(created).object()}, nil
}
