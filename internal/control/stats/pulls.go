package stats

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/pkg/agent"
)

const unknown = "unknown"

// Pull is what became of one pull request.
type Pull struct {
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	Title      string `json:"title"`
	URL        string `json:"url"`
	// Task opened the pull request.
	Task    string `json:"task"`
	Project string `json:"project"`
	Model   string `json:"model"`
	Kind    string `json:"kind"`

	EndedAt time.Time    `json:"endedAt"`
	Fate    outcome.Fate `json:"fate"`
	// Revert is the commit that undid the merge.
	Revert string `json:"revert,omitempty"`
	// MayRevert says that its base is still searched for a revert. RevertUnknown says that it never was to the end.
	MayRevert     bool `json:"mayRevert"`
	RevertUnknown bool `json:"revertUnknown"`
	// FirstCI and ReviewRounds are absent if they are not known.
	FirstCI      outcome.FirstCI `json:"firstCi,omitempty"`
	ReviewRounds *int            `json:"reviewRounds,omitempty"`
	// Usage adds up its task's calls, with the task's subtasks, repairs and follow-ups.
	Usage agent.Usage `json:"usage"`
}

func (s Service) describe(ctx context.Context, ended outcomestore.Ended, opener *store.Task) (Pull, error) {
	db, memory := s.core.Store(), ended.Memory
	calls, err := db.AgentCalls(ctx, opener.ID)
	if err != nil {
		return Pull{}, err
	}
	pull := Pull{
		Repository: ended.ID.Repository, Number: ended.ID.Number, Title: memory.Title, URL: memory.URL,
		Task: opener.ID, Project: opener.Project, Model: authorModel(calls), Kind: kindOf(opener, memory.History.IsFix),
		EndedAt: ended.EndedAt, Fate: ended.FinalFate(), Revert: ended.Revert, MayRevert: ended.MayRevert,
		RevertUnknown: ended.Fate != outcome.Closed && ended.Revert == "" && !ended.MayRevert && !ended.Stayed,
		FirstCI:       ended.FirstCI, ReviewRounds: ended.ReviewRounds,
	}
	later := slices.Clone(memory.History.FollowUps)
	if memory.RepairedBy != "" {
		later = append(later, memory.RepairedBy)
	}
	for _, id := range later {
		more, err := db.AgentCalls(ctx, id)
		if err != nil {
			return Pull{}, err
		}
		calls = append(calls, more...)
	}
	pull.Usage = store.TotalUsage(calls)
	return pull, nil
}

// authorModel names the model that wrote the work: the last Worker's or, in a workflow, the longest reply's.
func authorModel(calls []store.AgentCall) string {
	if len(calls) == 0 {
		return unknown
	}
	author := slices.MaxFunc(calls, func(a, b store.AgentCall) int {
		return cmp.Compare(a.Usage.OutputTokens, b.Usage.OutputTokens)
	})
	for _, call := range calls {
		if call.Role == "worker" {
			author = call
		}
	}
	return cmp.Or(author.Model, author.Adapter)
}

func kindOf(opener *store.Task, isFix *bool) string {
	switch {
	case opener.Workflow != "":
		return "workflow " + opener.Workflow
	case isFix == nil:
		return unknown
	case *isFix:
		return "bug fix"
	}
	return "other change"
}
