package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxSummaryLength = 2000

type launchInput struct {
	squad.Operation
	AgentFile string
	// Resumed says that an agent has been at work in the folder before.
	Resumed   bool
	Shortfall string
	Steering  []string
}

// launch provisions the folder, calls the agent and judges what it has left. So does the reminder.
func (s *step) launch(ctx context.Context) (flow.Outcome, error) {
	reminding := s.run.Stage == stageRemind
	if !reminding {
		s.state.Session, s.state.Shortfall = "", ""
	}
	folder := folder{
		dir: s.Tools.Dir, layout: layoutOf(s.Catalog.Runtime(s.Operator.Adapter)), operation: s.Tools.Operation,
		own: s.Tools.OwnServer,
	}
	var servers squad.Servers
	input := launchInput{
		Operation: s.Tools.Operation, AgentFile: folder.agentFile, Shortfall: s.state.Shortfall, Steering: s.state.Steering,
	}
	err := s.Tools.Library.Use(ctx, input.Squad, func(kit squad.Kit) (err error) {
		servers, err = folder.provision(kit)
		if err == nil {
			input.Resumed, err = folder.openRecord(s.state.Context, reminding)
		}
		return err
	})
	switch {
	case ctx.Err() != nil:
		return flow.Outcome{}, context.Cause(ctx)
	case errors.Is(err, syscall.ENOSPC): // the engine waits for room
		return flow.Outcome{}, err
	case errors.Is(err, squad.ErrNotInstalled):
		return fail(squad.SquadMissing, "It cannot start: %v.", err), nil
	case err != nil:
		return fail(squad.ProvisionFailed, "Its folder cannot be provisioned: %v.", err), nil
	}

	result, err := s.operate(ctx, input, servers)
	failure, failed := flow.FailedAs(err, agent.FailedWork)
	if err != nil && !failed {
		return flow.Outcome{}, err
	}
	outcome, shortfall := s.judge()
	if shortfall == "" {
		return outcome, nil
	}
	if failed {
		shortfall += "; the agent's run failed: " + markdown.Line(failure, maxLine)
	}
	if reminding {
		return fail(squad.NotCompleted, "The agent did not complete it, even when reminded: %s.", shortfall), nil
	}
	s.state.Shortfall = shortfall
	if !failed {
		s.state.Session = result.Session
	}
	return flow.Outcome{Kind: flow.Next, Stage: stageRemind, Summary: "not complete: " + shortfall}, nil
}

func (s *step) operate(ctx context.Context, input launchInput, servers squad.Servers) (agent.Result, error) {
	prompt, err := render(stageLaunch, input)
	if err != nil {
		return agent.Result{}, err
	}
	call := callOf(s.Operator, agent.Request{
		Role: squad.RoleOperator, Iteration: 1, Prompt: prompt, Web: true, KeepSession: true, Session: s.state.Session,
	})
	if input.Shortfall != "" {
		call.Iteration++
	}
	result, err := s.Tools.Operate(ctx, call, servers)
	if _, lost := flow.FailedAs(err, agent.LostSession); lost && call.Session != "" {
		call.Session = ""
		return s.Tools.Operate(ctx, call, servers)
	}
	return result, err
}

// judge returns how the operation ends, or else what the folder lacks.
func (s *step) judge() (outcome flow.Outcome, shortfall string) {
	record, recordErr := squad.ReadRecord(s.Tools.Dir)
	report, reportErr := squad.ReadReport(s.Tools.Dir)
	summary := markdown.Line(record.Text("summary"), maxSummaryLength)
	var lacks []string
	switch status := record.Status(); {
	case recordErr != nil:
		lacks = append(lacks, recordErr.Error())
	case status == squad.Failed:
		s.Tools.Complete(summary, report)
		return fail(squad.NotCompleted, "The agent gave up: %s", cmp.Or(summary, "it did not say why.")), ""
	case status != squad.Completed:
		lacks = append(lacks,
			fmt.Sprintf("the status in the frontmatter of %s is %.40q, not completed", squad.OperationFile, status))
	}
	if reportErr != nil {
		lacks = append(lacks, reportErr.Error())
	}
	if len(lacks) > 0 {
		return outcome, strings.Join(lacks, ", and ")
	}
	s.Tools.Complete(summary, report)
	_ = safefs.RemoveAll(filepath.Join(s.Tools.Dir, squad.ScratchFolder)) // what stays costs only space
	return flow.Outcome{Kind: flow.Done, Summary: cmp.Or(summary, "It is complete.")}, ""
}
