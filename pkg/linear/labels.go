package linear

import (
	"context"
	"slices"
	"strings"
)

// Label is a label that is on an issue.
type Label struct {
	ID, Name string
	// Group is the name of its group, if it has one. Typing "repo:api" or "repo/api" into
	// Linear's picker makes the label api in the group repo.
	Group string
}

// Names returns what people may call the label: its own name, and "group:name" if it has a group.
func (l Label) Names() []string {
	prefix := strings.TrimSpace(l.Group) + ":"
	if l.Group == "" || strings.HasPrefix(strings.ToLower(l.Name), strings.ToLower(prefix)) {
		return []string{l.Name}
	}
	return []string{l.Name, prefix + strings.TrimSpace(l.Name)}
}

// IsCalled reports whether name is one of its [Label.Names], in any letter case.
func (l Label) IsCalled(name string) bool {
	return slices.ContainsFunc(l.Names(), func(own string) bool { return strings.EqualFold(own, name) })
}

// AddLabel puts a label that [Label.IsCalled] name on an issue, and takes none off. If neither the
// workspace nor the issue's team has one that can go there, it is created in the team, in no group.
func (c *Client) AddLabel(ctx context.Context, issue Issue, name string) error {
	labelID, err := c.ensureLabel(ctx, issue, name)
	if err != nil {
		return err
	}
	reply, err := addLabel(ctx, c.api, issue.ID, labelID)
	return confirmed(reply.IssueUpdate.Success, err)
}

func (c *Client) ensureLabel(ctx context.Context, issue Issue, name string) (id string, err error) {
	ownNames := []string{name}
	if _, inGroup, found := strings.Cut(name, ":"); found {
		ownNames = append(ownNames, inGroup)
	}
	for _, ownName := range ownNames {
		nodes, err := allPages(func(after string) ([]scopedLabelNode, pageInfo, error) {
			reply, err := findLabels(ctx, c.api, ownName, after)
			return reply.IssueLabels.Nodes, reply.IssueLabels.PageInfo, err
		})
		if err != nil {
			return "", err
		}
		for _, node := range nodes {
			label := Label{ID: node.Id, Name: node.Name, Group: node.Parent.Name}
			inScope := node.Team.Id == "" || node.Team.Id == issue.TeamID
			if inScope && !node.IsGroup && label.IsCalled(name) && !slices.ContainsFunc(issue.Labels, label.excludes) {
				return label.ID, nil
			}
		}
	}
	reply, err := createLabel(ctx, c.api, issue.TeamID, name)
	return reply.IssueLabelCreate.IssueLabel.Id, confirmed(reply.IssueLabelCreate.Success, err)
}

// excludes reports whether the two cannot be on one issue, which takes only one label of a group.
func (l Label) excludes(other Label) bool {
	return l.Group != "" && l.Group == other.Group && l.ID != other.ID
}

// RemoveLabel takes a label off an issue.
func (c *Client) RemoveLabel(ctx context.Context, issueID, labelID string) error {
	reply, err := removeLabel(ctx, c.api, issueID, labelID)
	return confirmed(reply.IssueUpdate.Success, err)
}
