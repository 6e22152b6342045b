package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/openswarm/openswarm/internal/registry/backtest"
)

func TestEvalImpact(t *testing.T) {
	t.Parallel()
	w := newCodeWorld(t)
	w.contains(w.cli("eval", "impact", "--since", "2999-01-01"), "Cases: 0", "No commit can be scored")
	for _, message := range []string{"Stop the flicker", "The flicker is back"} {
		w.repo.Write(files{"shop/cart.py": w.repo.Read("shop/cart.py") + "\n"})
		w.repo.Git("commit", "--quiet", "--all", "--message="+message)
	}

	w.contains(w.cli("eval", "impact"), "Cases: 2 ", "message stands in for the task",
		"impact      50% (9 to 91)", "bm25        0% (0 to 66)", "+50.0 (", "too few cases to tell",
		"impact gave a hint in 1 of the cases")
	cases := func(args ...string) int {
		return decode[backtest.Report](w, w.cli(append([]string{"eval", "impact", "--json"}, args...)...)).Cases
	}
	equal(w, "cases with --limit", cases("--limit", "1"), 1)
	equal(w, "cases of the last day", cases("--since", "1d"), 2)
	equal(w, "cases of the future", cases("--since", "2999-01-01"), 0)
	linked := filepath.Join(w.dir.Dir, "linked")
	w.repo.Git("worktree", "add", "--detach", linked, "HEAD^")
	equal(w, "cases of an older checkout", cases("--path", linked), 1)
	cached, err := filepath.Glob(filepath.Join(w.dir.Dir, ".openswarm/registry/*"))
	w.check(err)
	equal(w, "entries in the registry's own cache", len(cached), 0)

	w.fails(2, []string{"eval", "impact", "--limit", "0"}, "give 1 or more")
	w.fails(2, []string{"eval", "impact", "--since", "lately"}, "is no period")
	w.repo.Git("config", "uploadpack.allowFilter", "true")
	partial := w.repo.Clone("--no-local", "--filter=blob:none")
	w.fails(1, []string{"eval", "impact", "--path", partial.Dir}, "without --filter")
}
