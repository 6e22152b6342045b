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
	ID, Key string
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
// case, once. It fails with [NotFound] if the API key cannot see one of them.
func (c *Client) Teams(ctx context.Context, keysOrIDs []string) ([]Team, error) {
	ids, keys, err := c.findTeams(ctx, keysOrIDs)
	if err != nil {
		return nil, err
	}
	states, err := allPages(func(after string) ([]stateNode, pageInfo, error) {
		reply, err := listStates(ctx, c.api, ids, after)
		return reply.WorkflowStates.Nodes, reply.WorkflowStates.PageInfo, err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(states, func(a, b stateNode) int { return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Id, b.Id)) })

	teams := make([]Team, len(ids))
	for i, id := range ids {
		teams[i] = Team{ID: id, Key: keys[i]}
		for _, state := range states {
			if state.Team.Id == id {
				teams[i].States = append(teams[i].States, state.state())
			}
		}
	}
	return teams, nil
}

func (c *Client) findTeams(ctx context.Context, keysOrIDs []string) (ids, keys []string, err error) {
	visible, err := allPages(func(after string) ([]teamNode, pageInfo, error) {
		reply, err := listTeams(ctx, c.api, after)
		return reply.Teams.Nodes, reply.Teams.PageInfo, err
	})
	if err != nil {
		return nil, nil, err
	}
	ids = []string{} // nil would be sent as null
	for _, name := range keysOrIDs {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(visible, func(t teamNode) bool { return strings.EqualFold(t.Key, name) || strings.EqualFold(t.Id, name) })
		if i < 0 {
			return nil, nil, unknownTeam(name, visible)
		}
		if !slices.Contains(ids, visible[i].Id) {
			ids, keys = append(ids, visible[i].Id), append(keys, visible[i].Key)
		}
	}
	return ids, keys, nil
}

func unknownTeam(name string, visible []teamNode) error {
	keys := make([]string, len(visible))
	for i, team := range visible {
		keys[i] = team.Key
	}
	slices.Sort(keys)
	return &Error{Kind: NotFound, Message: fmt.Sprintf("no team has the key or id %q; the API key can see %s", name, cmp.Or(strings.Join(keys, ", "), "none"))}
}

func (s stateFields) state() State {
	return State{ID: s.Id, Name: s.Name, Type: StateType(s.Type), Position: s.Position}
}
