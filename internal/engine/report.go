package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// EndWithReport is [Txn.End] with an event that has the lead, and then the task's checks, models and cost.
func (tx *Txn) EndWithReport(
	ctx context.Context, t *store.Task, status task.Status, reason task.Reason, lead string,
) error {
	calls, err := tx.AgentCalls(ctx, t.ID)
	if err != nil {
		return err
	}
	return tx.End(ctx, t, status, reason, lead+"\n\n"+DescribeChecks(t.Checks...)+DescribeCalls(calls))
}

// DescribeChecks returns a line for each check.
func DescribeChecks(checks ...task.Check) string {
	var lines strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&lines, "%s%s: %s\n", strings.ToUpper(check.Gate[:1]), check.Gate[1:], check.Detail)
	}
	return lines.String()
}

// DescribeCalls returns a line with the models of the calls and one with their cost, or "" if there are none.
func DescribeCalls(calls []store.AgentCall) string {
	if len(calls) == 0 {
		return ""
	}
	var models []string
	for _, call := range calls {
		model := strings.TrimSpace(call.Role + ": " + call.Adapter + " " + call.Model)
		if !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	return fmt.Sprintf("Models: %s\nCost: %s\n", strings.Join(models, ", "), store.TotalUsage(calls))
}
