package pipeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	minSubtasks, maxSubtasks = 2, 8

	planSchema = `{"type":"object","additionalProperties":false,"required":["reason","subtasks"],"properties":{"reason":{"type":"string"},` +
		`"subtasks":{"type":"array","items":{"type":"object","additionalProperties":false,` +
		`"required":["id","title","description","acceptanceCriteria","dependsOn"],"properties":{` +
		`"id":{"type":"string"},"title":{"type":"string"},"description":{"type":"string"},` +
		`"acceptanceCriteria":{"type":"array","items":{"type":"string"}},"dependsOn":{"type":"array","items":{"type":"string"}}}}}}}`
)

// plan is the Planner's reply. A plan without subtasks declines to split the task.
type plan struct {
	Reason   string           `json:"reason"`
	Subtasks []plannedSubtask `json:"subtasks"`
}

type plannedSubtask struct {
	ID                 scalar   `json:"id"`
	Title              string   `json:"title"`
	Description        string   `json:"description"`
	AcceptanceCriteria []string `json:"acceptanceCriteria"`
	DependsOn          []scalar `json:"dependsOn"`
}

// scalar is a string or a number, which models take for the same thing.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	*s = scalar(strings.TrimSpace(strings.Trim(string(data), `"`)))
	return nil
}

// badPlan is a plan that was sent back to the Planner.
type badPlan struct {
	Flaw  string `json:"flaw"`
	Reply string `json:"reply,omitempty"`
}

// readPlan returns the plan with each subtask after those that it depends on, or
// else what is wrong with it.
func readPlan(object []byte) (p plan, flaw string) {
	if json.Unmarshal(object, &p) != nil || p.Subtasks == nil {
		return p, `the reply did not end with a JSON object whose "subtasks" are as described`
	}
	if count := len(p.Subtasks); count > 0 && (count < minSubtasks || count > maxSubtasks) {
		return p, fmt.Sprintf("a plan has %d to %d subtasks, or none, but this had %d", minSubtasks, maxSubtasks, count)
	}
	for i, subtask := range p.Subtasks {
		unknown := slices.IndexFunc(subtask.DependsOn, func(id scalar) bool { return p.indexOf(id) < 0 })
		switch {
		case subtask.ID == "" || p.indexOf(subtask.ID) != i:
			return p, fmt.Sprintf("subtask %d has no id of its own", i+1)
		case strings.TrimSpace(subtask.Title) == "" || strings.TrimSpace(strings.Join(subtask.AcceptanceCriteria, "")) == "":
			return p, fmt.Sprintf("subtask %.40q lacks a title or acceptance criteria", subtask.ID)
		case unknown >= 0:
			return p, fmt.Sprintf("subtask %.40q depends on %.40q, which is not in the plan",
				subtask.ID, subtask.DependsOn[unknown])
		}
	}
	return p.ordered()
}

func (p plan) indexOf(id scalar) int {
	return slices.IndexFunc(p.Subtasks, func(subtask plannedSubtask) bool { return subtask.ID == id })
}

// ordered keeps the Planner's order as far as the dependencies allow.
func (p plan) ordered() (sorted plan, flaw string) {
	sorted.Reason = p.Reason
	for left := slices.Clone(p.Subtasks); len(left) > 0; {
		ready := slices.IndexFunc(left, func(subtask plannedSubtask) bool {
			return !slices.ContainsFunc(subtask.DependsOn, func(id scalar) bool { return sorted.indexOf(id) < 0 })
		})
		if ready < 0 {
			var stuck []scalar
			for _, subtask := range left {
				stuck = append(stuck, subtask.ID)
			}
			return p, fmt.Sprintf("the dependencies have a cycle, so that none of %.40q could ever start", stuck)
		}
		sorted.Subtasks = append(sorted.Subtasks, left[ready])
		left = slices.Delete(left, ready, ready+1)
	}
	return sorted, ""
}

func (p plan) subtasks() []flow.Subtask {
	subtasks := make([]flow.Subtask, len(p.Subtasks))
	for i, planned := range p.Subtasks {
		subtasks[i].Text = task.Text{
			Title: firstLine(planned.Title),
			Body: flow.Clip(strings.TrimSpace(planned.Description), maxDetailBytes) +
				"\n\nAcceptance criteria:\n- " + flow.Clip(strings.Join(planned.AcceptanceCriteria, "\n- "), maxDetailBytes),
		}
		for _, id := range planned.DependsOn {
			subtasks[i].After = append(subtasks[i].After, p.indexOf(id))
		}
		subtasks[i].After = slices.Compact(slices.Sorted(slices.Values(subtasks[i].After)))
	}
	return subtasks
}
