package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/history"
	"github.com/openswarm/openswarm/internal/eval/mining"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/recipeexec"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/evalstore"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// stageGrade is the last stage of a replay, and the first to have the hidden tests. No workflow's step can have its name.
const stageGrade = "hidden tests"

// grade does the stage [stageGrade].
func grade(ctx context.Context, stage *repowork.Stage) (executor.Conclusion, error) {
	db := stage.Engine.Store.Queries
	replay, err := evalstore.ReplayOf(ctx, db, stage.Task.ID)
	if err != nil {
		return nil, err
	}
	key, err := evalstore.KeyOf(ctx, db, stage.Task.Options.Replay.Eval, replay.Slot.Case)
	if err != nil {
		return nil, err
	}
	tree, err := stage.Worktree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	results, err := runHiddenTests(ctx, stage, tree, key.Hidden)
	if err != nil {
		return nil, err
	}
	failed := eval.Names(failuresIn(results), key.Case.FailsAnyway)
	if len(failed) == 0 && (len(results) == 0 || tree == stage.Task.Progress.BaseTree) {
		return nil, flow.NeedsPerson(task.ReasonCannotTest, "The case tells nothing here: no hidden test fails without a fix.")
	}
	return conclude(failed, replay.Record), nil
}

func conclude(failed []string, record eval.Record) executor.Conclusion {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		for i := range failed {
			failed[i] = tx.Secrets.Clean(failed[i])
		}
		err := evalstore.EditRecord(ctx, tx.Tx, t.ID, func(r *eval.Record) { r.Graded, r.Failed = true, failed })
		if err != nil {
			return err
		}
		verdict := "The hidden tests pass."
		if len(failed) > 0 {
			verdict = "The hidden tests fail: " + eval.List(failed) + "."
		}
		if err := executor.FinishStage(ctx, tx, t, verdict, ""); err != nil {
			return err
		}
		if record.HeldBy == "" {
			return executor.Succeed(ctx, tx, t, "Handed in. "+verdict)
		}
		return tx.EndWithReport(ctx, t, task.Failed, record.Why, record.Why.Text+"\n\n"+verdict)
	}
}

// runHiddenTests runs the base's suites on the code of a tree. The tree's own tests, and its edits to how tests are run,
// are undone first: they could pass for the hidden ones, or clash with them.
func runHiddenTests(ctx context.Context, stage *repowork.Stage, tree string, hidden eval.Change) ([]gate.Result, error) {
	return stage.RunSuites(ctx, func() (string, error) {
		report, err := stage.Keeper.Inspect(ctx, tree)
		if err != nil {
			return "", err
		}
		var undo eval.Change
		for _, edit := range report.RunnerEdits {
			undo.Remove = append(undo.Remove, edit.Path)
			if file := edit.Restored; file.Path != "" {
				undo.Put = append(undo.Put, eval.File{Path: file.Path, Kind: file.Kind, Content: file.Content})
			}
		}
		code, err := apply(ctx, stage, tree, undo)
		if err != nil {
			return "", err
		}
		code, err = stage.Worktree.Graft(ctx, code, code, stage.Task.Progress.BaseTree, history.IsTest)
		if err != nil {
			return "", err
		}
		return apply(ctx, stage, code, hidden)
	})
}

func apply(ctx context.Context, stage *repowork.Stage, tree string, change eval.Change) (string, error) {
	if len(change.Paths()) == 0 {
		return tree, nil
	}
	var files []guard.File
	for _, file := range change.Put {
		files = append(files, guard.File{Path: file.Path, Kind: file.Kind, Content: file.Content})
	}
	return stage.Worktree.Rewrite(ctx, tree, change.Remove, files)
}

// failuresIn counts a setup that has kept the suites from running as a failure of its own.
func failuresIn(results []gate.Result) []eval.Failure {
	if setup, stopped := recipeexec.StoppingSetup(results); stopped {
		return []eval.Failure{{Suite: setup.Step.Name}}
	}
	return eval.Failures(results)
}

// OnBase implements [mining.Miner.OnBase] in a trial. It grades exactly as a replay is graded.
func OnBase(ctx context.Context, trial repowork.Trial, solution history.Solution, use func(mining.Grader) error) error {
	err := trial.Use(ctx, func(stage *repowork.Stage) error {
		if err := stage.WarmCaches(ctx); err != nil {
			return err
		}
		fixed, err := apply(ctx, stage, stage.Task.Progress.BaseTree, solution.Fix)
		if err != nil {
			return err
		}
		return use(func(ctx context.Context, withFix bool) ([]eval.Failure, error) {
			if !withFix {
				results, err := runHiddenTests(ctx, stage, stage.Task.Progress.BaseTree, solution.Tests)
				return failuresIn(results), cmp.Or(err, checkSomeRan(results))
			}
			results, err := runHiddenTests(ctx, stage, fixed, solution.Tests)
			return failuresIn(results), cmp.Or(err, checkTheyCanRun(results))
		})
	})
	if stopped, ok := errors.AsType[*flow.StageError](err); ok && stopped.Reason.Code == task.ReasonInvalidRecipe {
		return &history.UnusableError{Why: stopped.Reason.Text}
	}
	if refused, ok := errors.AsType[*git.RefusedError](err); ok {
		return &history.UnusableError{Why: refused.Reason}
	}
	return err
}

func checkSomeRan(results []gate.Result) error {
	if len(results) == 0 {
		return &history.UnusableError{Why: "no test command is known for it; set test in the project's config"}
	}
	return nil
}

// checkTheyCanRun fails if no suite came to judge the true fix, and says what was in the way.
func checkTheyCanRun(results []gate.Result) error {
	hasJudged := func(result gate.Result) bool { return !result.InSetup && (!result.IsRed() || result.Report.Complete) }
	red := slices.IndexFunc(results, gate.Result.IsRed)
	if red < 0 || slices.ContainsFunc(results, hasJudged) {
		return nil
	}
	return &history.UnusableError{Why: "even with the fix, " + results[red].Headline()}
}
