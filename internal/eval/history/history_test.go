package history_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/history"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

func TestAMergeIsOneChangeWithAllThatItBroughtIn(t *testing.T) {
	t.Parallel()
	repo := fakerepo.New(t, fakerepo.Files{"a.go": "1", "old.go": "1"})
	repo.Git("commit", "--allow-empty", "--allow-empty-message", "--message", "")
	repo.Git("switch", "--create", "topic")
	repo.Git("rm", "old.go")
	repo.Commit(fakerepo.Files{"a.go": "2", "README.md": "2"})
	repo.Commit(fakerepo.Files{"é b_test.go": "2", "testdata/in.md": "2"})
	repo.Git("switch", "main")
	repo.Git("merge", "--no-ff", "--message", "Merge it", "topic")

	runner := git.NewRunner(proc.NewRunner("test", redact.New()), []string{"PATH=" + os.Getenv("PATH")})
	past := history.Repository{Git: runner, Path: repo.Dir}
	var commits []history.Commit
	for commit, err := range past.Commits(t.Context(), time.Time{}) {
		if err != nil {
			t.Fatal(err)
		}
		commits = append(commits, commit)
	}
	merge := commits[0]
	got := fmt.Sprintf("%d %t %s %q %q", len(commits), merge.IsMerge, merge.Message, merge.CodeFiles, merge.TestFiles)
	if want := `2 true Merge it ["a.go" "old.go"] ["testdata/in.md" "é b_test.go"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	solution, err := past.SolutionOf(t.Context(), eval.Case{Base: merge.Parent, Fix: merge.ID, TestFiles: merge.TestFiles})
	if err != nil || !slices.Equal(solution.Tests.Paths(), merge.TestFiles) || !slices.Equal(solution.Fix.Remove, []string{"old.go"}) {
		t.Errorf("got %+v, %v", solution, err)
	}
}
