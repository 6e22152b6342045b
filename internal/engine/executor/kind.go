package executor

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
)

// Kind is a kind of task: how the engine treats it, and how its stages run.
type Kind struct {
	engine.Kind
	// NewRun returns the [Run] that does the stages of one job.
	NewRun func() Run
	// Claim, if set, is called before each stage of a task of any kind,
	// and may change the task to this kind. The caller saves t.
	Claim func(ctx context.Context, tx *engine.Txn, t *store.Task, project config.Project) error
}

// Declare implements [config.Integration], so that a kind is a line in the list of integrations.
func (Kind) Declare(*config.Catalog) {}

// KindsOf returns the kinds in the config's list of integrations, for [engine.New].
func KindsOf(cfg *config.Config) []engine.Kind {
	var kinds []engine.Kind
	for _, kind := range config.OfType[Kind](cfg.Integrations) {
		kinds = append(kinds, kind.Kind)
	}
	return kinds
}

// Run does the stages of one job, one after another.
// It may keep what is costly to find out from one stage to the next, but nothing that a crash must not lose.
type Run interface {
	// RunStage does stage.Task.Stage. It is called again for the same stage if the node dies before the result is
	// committed, so it must be safe to repeat. The Edit of its result counts even with an error.
	RunStage(ctx context.Context, stage *Stage) (Result, error)
	// Checkpoint follows each RunStage, which has ended with stageErr. Its ctx does not end when the run is stopped.
	Checkpoint(ctx context.Context, stage *Stage, stageErr error) (Checkpoint, error)
}

// Conclusion stores how a stage has ended, on the task as it stands in the commit. Unless it changes the task's
// status, the run goes on at t.Stage, and t is saved for it. It may be called again after its transaction has failed.
type Conclusion func(ctx context.Context, tx *engine.Txn, t *store.Task) error

// Result is what a stage hands to the commit that follows it. It is dropped if the task was cancelled meanwhile.
type Result struct {
	// Edit, if set, changes the task before the stage is concluded, however it has ended.
	Edit     func(*store.Task)
	Conclude Conclusion
}

// Checkpoint is the state of a task's files after a stage. It is stored even if the task was cancelled meanwhile.
type Checkpoint struct {
	// Tree is the work so far, if the task has a worktree.
	Tree string
	// Snapshot, if set, lets another machine go on with the task.
	Snapshot *store.Snapshot
}

// Divert returns an error that ends a stage with the given conclusion. It is for code that a flow calls, and that
// finds the run overtaken by events.
func Divert(cause error, conclude Conclusion) error { return &divertError{cause, conclude} }

type divertError struct {
	cause    error
	conclude Conclusion
}

func (e *divertError) Error() string { return e.cause.Error() }
