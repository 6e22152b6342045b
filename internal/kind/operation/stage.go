package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/openswarm/openswarm/internal/channel"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/execenv"
	operationflow "github.com/openswarm/openswarm/internal/operation"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// afterFailure returns what a person can do about an operation that has failed for good.
func afterFailure(id string) []task.Action {
	return []task.Action{task.ShowLogs.To("read the agent's output", id), task.Retry.To("go on in its folder", id)}
}

// maxSearchedEarlier is how many of a squad's latest operations are considered as references.
const maxSearchedEarlier = 100

// run does the stages of one job.
type run struct {
	// hasFolder says that the operation's own folder has been brought to this machine.
	hasFolder bool
}

// stage is one stage of an operation.
type stage struct {
	*executor.Stage
	env execenv.Env
	// program is the path of the running executable, which relays the agent's channel to the node.
	program string
	// record and report are stored with the stage's outcome. report is nil unless the stage has judged the operation.
	record store.Operation
	report *string
}

// RunStage implements [executor.Run].
func (r *run) RunStage(ctx context.Context, base *executor.Stage) (executor.Result, error) {
	s, err := newStage(ctx, base)
	if errors.Is(err, store.ErrNotFound) {
		return executor.Result{Conclude: failAsPurged}, nil
	}
	if err != nil {
		return executor.Result{}, fmt.Errorf("prepare the operation: %w", err)
	}
	needed := s.referenced()
	if !r.hasFolder {
		needed = append([]string{base.Task.ID}, needed...)
	}
	for _, id := range needed {
		if err := s.fetchFolder(ctx, id); err != nil {
			return executor.Result{}, err
		}
	}
	r.hasFolder = true
	conclude, err := s.do(ctx)
	return executor.Result{Conclude: conclude}, err
}

// Checkpoint implements [executor.Run]. Where the node has peers, an operation's snapshot is its folder.
func (r *run) Checkpoint(ctx context.Context, stage *executor.Stage, _ error) (executor.Checkpoint, error) {
	if !r.hasFolder || !stage.Member.HasPeers() {
		return executor.Checkpoint{}, nil
	}
	snapshot, err := PackFolder(ctx, stage.Engine, stage.Task.ID, stage.Engine.Store.Site())
	return executor.Checkpoint{Snapshot: snapshot}, err
}

func newStage(ctx context.Context, base *executor.Stage) (*stage, error) {
	record, err := base.Engine.Store.Operation(ctx, base.Task.ID)
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	env := base.Machine.Env(&base.Task)
	env.Folder = &execenv.Folder{
		Dir:        squad.OperationDir(base.Engine.Home, base.Task.ID),
		CacheOwner: "squad " + base.Task.Project, // no squad may plant anything in another's cache
	}
	return &stage{Stage: base, env: env, program: program, record: record}, os.MkdirAll(env.Dir(), 0o700)
}

func failAsPurged(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	return tx.GiveUp(ctx, t, task.Failed,
		task.Reasonf(squad.SquadMissing, "It was purged with its squad. Dispatch it anew."))
}

// referenced returns the ids of the operations that this one refers to.
func (s *stage) referenced() []string { return s.record.Public(s.Task.Task).Referenced() }

func (s *stage) do(ctx context.Context) (executor.Conclusion, error) {
	stages := operationflow.Flow{
		Tools: s.tools(ctx), Classifier: s.Roles.Draft, Operator: s.Roles.Worker, Catalog: s.Machine.Config().Catalog,
	}
	if s.Task.Stage == engine.StagePrepare {
		return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
			if err := executor.FinishStage(ctx, tx, t, "its folder is "+s.env.Dir(), stages.First()); err != nil {
				return err
			}
			return executor.NoteStart(ctx, tx, t, "")
		}, nil
	}
	input, err := s.FlowRun(ctx)
	if err != nil {
		return nil, err
	}
	input.CallAgent = s.callClassifier
	outcome, err := stages.Step(ctx, input)
	if err != nil {
		return nil, err
	}
	return s.Conclude(outcome, executor.Endings{
		First: stages.First(), SteerableToTheEnd: true, Also: s.save, AfterFailure: afterFailure(s.Task.ID),
	}), nil
}

func (s *stage) tools(ctx context.Context) squad.Tools {
	own := squad.Server{Name: squad.OwnServer, Command: s.program, Args: []string{channel.Flag, s.channelFile()}}
	own.Definition = harness.Encode(harness.Server{Type: "stdio", Command: own.Command, Args: own.Args})
	return squad.Tools{
		Operation: s.record.Public(s.Task.Task), Library: squad.In(s.Engine.Home), Dir: s.env.Dir(), OwnServer: own,
		Earlier: s.earlier, Operate: s.operate,
		Assign: func(name string, references []squad.Reference) {
			s.record.Squad, s.record.References, s.record.DispatchedAt = name, references, s.Engine.Now()
			s.record.Request.Project, s.record.Request.ClientDir = s.projectFor(ctx, name), ""
		},
		Complete: func(summary, report string) { s.record.Summary, s.report = summary, &report },
	}
}

// earlier leaves out the operations on any other project than this one's, since their folders tell of its code.
func (s *stage) earlier(ctx context.Context, squadName string, limit int) ([]squad.Operation, error) {
	stored, err := s.Engine.Store.CompletedOperations(ctx, squadName, maxSearchedEarlier)
	project := s.projectFor(ctx, squadName)
	var earlier []squad.Operation
	for _, o := range stored {
		if len(earlier) < limit && (o.Request.Project == "" || o.Request.Project == project) {
			earlier = append(earlier, o.Public(task.Task{Status: task.Succeeded}))
		}
	}
	return earlier, err
}

// save stores what the stage has made of the operation.
func (s *stage) save(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	record := s.record
	record.Summary = tx.Secrets.Clean(record.Summary)
	t.Project = cmp.Or(record.Squad, unclassified)
	pinToCheckout(t, record.Request.Project)
	if err := tx.SaveOperation(ctx, record); err != nil || s.report == nil {
		return err
	}
	return tx.SaveReport(ctx, t.ID, tx.Secrets.Clean(*s.report))
}
