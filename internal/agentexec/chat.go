package agentexec

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// ChatCall is one reply in the chat, which belongs to no task.
type ChatCall struct {
	// Path is the folder in which the chat runs.
	Path           string
	Adapter, Model string
	// Peers is how many agents may be asked at once, and Timeout is how long the reply may take.
	Peers   int
	Timeout time.Duration
	// Run makes the call, with a request that has only the caps and OnUsage.
	Run func(context.Context, agent.Request) (agent.Result, error)
}

// MeterChat makes a call within the daily budgets, and records it however it ends.
// The call may spend as much as a task may.
func MeterChat(ctx context.Context, e *engine.Engine, cfg *config.Config, call ChatCall) (agent.Result, error) {
	if err := releaseSharesOfDeadNodes(ctx, e); err != nil {
		return agent.Result{}, err
	}
	project := cfg.ProjectAt(call.Path)
	account := &chatAccount{
		cfg: cfg, project: project, call: call,
		record: store.ChatCall{Project: project.Name, Path: project.Path, Adapter: call.Adapter, Model: call.Model},
	}
	// A failed write of the usage so far has nowhere to be logged. If the problem lasts, the final write reports it.
	m := meter{engine: e, cfg: cfg, logger: zap.NewNop(), adapter: call.Adapter, account: account, giveUp: ctx.Done()}
	return m.call(ctx, agent.Request{}, call.Run)
}

// releaseSharesOfDeadNodes frees the shares of the budget that calls on dead nodes have reserved.
// Every node's reaper does that too, but the chat may run without any node.
func releaseSharesOfDeadNodes(ctx context.Context, e *engine.Engine) error {
	running, err := e.Store.TasksIn(ctx, task.Running)
	if err != nil {
		return err
	}
	for _, t := range running {
		if e.Cluster.Alive(t.Node) {
			continue
		}
		_, err := e.UpdateTask(ctx, t.ID, func(tx *engine.Txn, current *store.Task) error {
			if current.Node != t.Node { // another node has taken it over meanwhile
				return nil
			}
			return tx.EndAgentCalls(ctx, t.ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// chatAccount pays for one call of the chat.
type chatAccount struct {
	cfg     *config.Config
	project config.Project
	call    ChatCall
	record  store.ChatCall
}

func (a *chatAccount) open(ctx context.Context, tx *engine.Txn) (budget.Allowance, error) {
	daily, err := budget.ReadDaily(ctx, tx, a.cfg, a.project)
	if err != nil {
		return budget.Allowance{}, err
	}
	if hold := daily.Hold(); hold.Code != "" {
		return budget.Allowance{}, errors.New(hold.Text)
	}
	limit := a.project.Budget
	allowed := budget.Allowance{
		USD: min(float64(limit.PerTaskUSD), daily.Share(a.call.Peers)), Tokens: int64(limit.PerTaskTokens),
	}
	a.record.ReservedUSD, a.record.ReservedUntil, a.record.EndedAt = allowed.USD, tx.Now.Add(a.call.Timeout), tx.Now
	return allowed, tx.AddChatCall(ctx, &a.record)
}

func (a *chatAccount) update(ctx context.Context, tx *engine.Txn, soFar agent.Result) (stop bool, err error) {
	a.record.Model = tx.Secrets.Clean(cmp.Or(soFar.Model, a.record.Model))
	a.record.Usage, a.record.EndedAt = soFar.Usage, tx.Now
	if err := tx.SaveChatCall(ctx, a.record); err != nil {
		return false, err
	}
	daily, err := budget.ReadDaily(ctx, tx, a.cfg, a.project)
	if err != nil {
		return false, err
	}
	return false, daily.Alert(ctx, tx)
}

func (a *chatAccount) close(
	ctx context.Context, tx *engine.Txn, result agent.Result, callErr error,
) (forCaller, err error) {
	tx.Quiet = false // tasks may be waiting for the share
	a.record.ReservedUSD = 0
	if agent.IsKind(callErr, agent.CapReached) {
		callErr = errors.New("the reply has spent its share of the budget; see `openswarm limits`")
	}
	_, err = a.update(ctx, tx, result)
	return callErr, err
}
