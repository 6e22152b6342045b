package recipeexec

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// formatLine is the name under which reports list a formatter.
const formatLine = "format"

// Format implements [flow.Tools.Format].
func (r *Runner) Format(ctx context.Context) (skipped []task.Check, err error) {
	for _, formatter := range r.Recipe.Formatters {
		failed, err := r.applyFormatter(ctx, formatter)
		if err != nil {
			return nil, err
		}
		if failed.Failure != "" {
			detail := fmt.Sprintf("`%s` was skipped, since it failed (%s)", failed.Script, failed.Failure)
			skipped = append(skipped, task.Check{Gate: formatLine, Detail: detail})
		}
	}
	return skipped, nil
}

// applyFormatter gives the worktree a formatter's edits to the files that the work adds or changes.
// It returns the formatter's result only if that was of no use.
func (r *Runner) applyFormatter(ctx context.Context, formatter recipe.Step) (failed flow.CommandResult, err error) {
	worktree := r.Env.Worktree
	tree, err := worktree.Snapshot(ctx)
	if err != nil {
		return failed, err
	}
	written, inBase, err := worktree.WrittenFiles(ctx, r.Env.Task.Progress.BaseTree, tree)
	files := filesFor(formatter, written)
	if err != nil || len(files) == 0 {
		return failed, err
	}
	run, err := r.runFormatter(ctx, formatter, tree, files)
	// Some formatters exit with an error to say that they have edited, or could not mend everything.
	if err != nil || run.ExitStatus < 0 || (run.Failure != "" && len(run.edited) == 0) {
		return run.CommandResult, err
	}
	kept := run.edited
	if formatter.Origin == recipe.Detected {
		kept, err = r.withoutUnformattedOnBase(ctx, formatter, kept, inBase)
	}
	if err != nil || len(kept) == 0 {
		return failed, err
	}
	tree, err = worktree.Graft(ctx, tree, tree, run.tree, func(file string) bool { return slices.Contains(kept, file) })
	if err != nil {
		return failed, err
	}
	r.Log.Printf("Formatted %s.\n", r.Env.Secrets.Clean(strings.Join(kept, ", ")))
	return failed, worktree.Restore(ctx, tree)
}

// withoutUnformattedOnBase leaves out the files that the formatter would also change on the base. To format one of
// those would bury the work in changes that nobody has asked for.
func (r *Runner) withoutUnformattedOnBase(
	ctx context.Context, formatter recipe.Step, files []string, inBase map[string]bool,
) ([]string, error) {
	old := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !inBase[file] })
	if len(old) == 0 {
		return files, nil
	}
	onBase, err := r.runFormatter(ctx, formatter, r.Env.Task.Progress.BaseTree, old)
	return slices.DeleteFunc(files, func(file string) bool { return slices.Contains(onBase.edited, file) }), err
}

// formatterRun is what a formatter has made of some files.
type formatterRun struct {
	flow.CommandResult
	// tree is the tree that the formatter left, and edited lists which of the given files it changed.
	tree   string
	edited []string
}

// runFormatter runs a formatter in the worktree, on the given files of tree, and then puts everything back.
func (r *Runner) runFormatter(
	ctx context.Context, formatter recipe.Step, tree string, files []string,
) (run formatterRun, err error) {
	script := r.scriptOf(formatter)
	if formatter.Origin == recipe.Detected {
		for _, file := range files {
			// The leading "./" keeps a name from being taken for an option.
			script.Args = append(script.Args, "./"+strings.TrimPrefix(file, formatter.Dir+"/"))
		}
	}
	before, after, err := r.Env.Worktree.Try(ctx, tree, files, func() (err error) {
		run.CommandResult, err = r.Env.RunScript(ctx, script, r.Log)
		return err
	})
	if err != nil {
		return run, err
	}
	written, _, err := r.Env.Worktree.WrittenFiles(ctx, before, after)
	run.tree = after
	run.edited = slices.DeleteFunc(written, func(file string) bool { return !slices.Contains(files, file) })
	return run, err
}

// filesFor narrows files to the ones that a formatter takes.
func filesFor(formatter recipe.Step, files []string) []string {
	if formatter.Origin != recipe.Detected {
		return files
	}
	return slices.DeleteFunc(files, func(file string) bool {
		inDir := formatter.Dir == "" || strings.HasPrefix(file, formatter.Dir+"/")
		return !inDir || !slices.Contains(formatter.Extensions, path.Ext(file))
	})
}
