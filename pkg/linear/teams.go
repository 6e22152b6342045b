package linear

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Team is a team with its workflow.
type Team struct {
	// Key begins the identifiers of its issues, as "ENG" does in "ENG-12".
	ID, Key, Name string
	// States are ordered by position.
	States []State
}

// State is a step of a team's workflow.
type State struct {
	ID, Name string
	Type     StateType
	// Position orders the states of one type, lowest first.
	Position float64
}

// StateType is what a state means, whatever its team calls it.
type StateType string

// The types of state.
const (
	Triage    StateType = "triage"
	Backlog   StateType = "backlog"
	Unstarted StateType = "unstarted"
	Started   StateType = "started"
	Completed StateType = "completed"
	Canceled  StateType = "canceled"
	Duplicate StateType = "duplicate"
)

// Closed reports whether an issue in such a state needs no more work.
func (t StateType) Closed() bool { return t == Completed || t == Canceled || t == Duplicate }

// Teams returns each of the teams with the given keys or ids, in any letter
// case, once. It fails with [NotFound] if the viewer cannot see one of them.
func (c *Client) Teams(ctx context.Context, keysOrIDs []string) ([]Team, error) {
	visible, err := c.VisibleTeams(ctx)
	if err != nil {
		return nil, err
	}
	var teams []Team
	ids := []string{} // nil would be sent as null
	for _, name := range keysOrIDs {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(visible, func(t Team) bool {
			return strings.EqualFold(t.Key, name) || strings.EqualFold(t.ID, name)
		})
		if i < 0 {
			return nil, unknownTeam(name, c.api.credentialName(), visible)
		}
		if !slices.Contains(ids, visible[i].ID) {
			ids, teams = append(ids, visible[i].ID), append(teams, visible[i])
		}
	}

	states, err := allPages(func(after string) ([]stateNode, pageInfo, error) {
		reply, err := listStates(ctx, c.api, ids, after)
		return reply.WorkflowStates.Nodes, reply.WorkflowStates.PageInfo, err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(states, func(a, b stateNode) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Id, b.Id))
	})
	for _, state := range states {
		if i := slices.Index(ids, state.Team.Id); i >= 0 {
			teams[i].States = append(teams[i].States, state.state())
		}
	}
	return teams, nil
}

// VisibleTeams returns all that the viewer can see, by their keys and without their States.
func (c *Client) VisibleTeams(ctx context.Context) ([]Team, error) {
	nodes, err := allPages(func(after string) ([]teamNode, pageInfo, error) {
		reply, err := listTeams(ctx, c.api, after)
		return reply.Teams.Nodes, reply.Teams.PageInfo, err
	})
	var teams []Team
	for _, node := range nodes {
		teams = append(teams, Team{ID: node.Id, Key: node.Key, Name: node.Name})
	}
	slices.SortFunc(teams, func(a, b Team) int { return cmp.Compare(a.Key, b.Key) })
	return teams, err
}

func unknownTeam(name, viewer string, visible []Team) error {
	var keys []string
	for _, team := range visible {
		keys = append(keys, team.Key)
	}
	return &Error{
		Kind: NotFound,
		Message: fmt.Sprintf("no team has the key or id %q; %s can see %s",
			name, viewer, cmp.Or(strings.Join(keys, ", "), "none")),
	}
}

func (s stateFields) state() State {
	return State{ID: s.Id, Name: s.Name, Type: StateType(s.Type), Position: s.Position}
}
