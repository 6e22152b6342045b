package backtest_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/internal/registry/backtest"
)

type files = fakerepo.Files

func commit(repo fakerepo.Repo, message string, content files) {
	repo.Write(content)
	repo.Git("add", "--all")
	repo.Git("commit", "--quiet", "--message="+message)
}

func run(t *testing.T, repo fakerepo.Repo) backtest.Report {
	t.Helper()
	head := registry.Revision{
		Project: repo.Dir, GitDir: filepath.Join(repo.Dir, ".git"), Commit: repo.Git("rev-parse", "HEAD"),
	}
	report, err := backtest.Run(t.Context(), proc.NewRunner("test", redact.New()), head, backtest.Options{Limit: 10})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestEachCaseIsScoredAtItsParent(t *testing.T) {
	t.Parallel()
	repo := fakerepo.New(t, files{"a.go": "package p\n", "b.go": "package p\n", "notes.txt": "Totals, totals.\n"})
	commit(repo, "Stop the flicker", files{"a.go": "package p\n//\n"})
	commit(repo, "Round the totals", files{"b.go": "package p\n// It rounds the totals of orders.\n"})
	commit(repo, "The flicker is back", files{"a.go": "package p\n"})
	commit(repo, "Totals", files{"b.go": "package p\n"})

	report := run(t, repo)
	places := map[string]backtest.Places{}
	for _, result := range report.Results {
		places[result.Subject] = result.Places
	}
	expect(t, "places", places, map[string]backtest.Places{
		"Stop the flicker":    {}, // only its own message and a later one have the word
		"Round the totals":    {}, // and here also the code that it adds
		"The flicker is back": {Impact: 1},
		"Totals":              {Impact: 1, BM25: 2, BM25Source: 1},
	})
	var scores []string
	for _, ranker := range report.Rankers {
		scores = append(scores, fmt.Sprint(ranker.Name, " ", ranker.First.Value, " ", ranker.Top5.Value))
	}
	expect(t, "scores", scores, []string{"impact 0.5 0.5", "bm25 0 0.25", "bm25Source 0.25 0.25"})
	expect(t, "the lead", report.Rankers[1].ImpactLead.Value, 0.25)
	expect(t, "hints, right ones and right scopes",
		[]int{report.Hinted.Count, report.RightWhenHinted.Count, report.ScopeRight.Count}, []int{2, 2, 2})
}

func TestWhichCommitsAreCases(t *testing.T) {
	t.Parallel()
	const code = "package p\n\nfunc First() {}\n\nfunc Second() {}\n"
	repo := fakerepo.New(t, files{"a.go": code, "b.go": "package p\n", "a_test.go": "package p\n"})
	expect(t, "cases of a first commit", run(t, repo).Cases, 0)

	repo.Git("switch", "--quiet", "--create", "side")
	commit(repo, "Edit on a branch", files{"b.go": "package p\n//\n", "a_test.go": "package p\n//\n"})
	repo.Git("switch", "--quiet", "main")
	commit(repo, "Only add and document", files{"c.go": "package c\n", "README.md": "More.\n"})
	repo.Git("merge", "--quiet", "--no-edit", "side")
	commit(repo, "#1", files{"c.go": "package c\n//\n"})
	repo.Git("revert", "--no-edit", "HEAD")
	repo.Git("mv", "a.go", "d.go")
	commit(repo, "Only move", nil)
	many := files{"b.go": "package p\n"}
	for i := range 30 {
		many[fmt.Sprint("many/", i, ".txt")] = ""
	}
	commit(repo, "Reformat", many)
	repo.Git("mv", "d.go", "é\n.go")
	commit(repo, "Move and edit", files{"é\n.go": code + "//\n"})
	commit(repo, "Edit an odd name", files{"é\n.go": code})

	report := run(t, repo)
	changed := map[string][]string{}
	for _, result := range report.Results {
		changed[result.Subject] = result.Changed
	}
	expect(t, "cases", changed, map[string][]string{
		"Edit on a branch": {"b.go"}, "Move and edit": {"d.go"}, "Edit an odd name": {"é\n.go"},
	})
	expect(t, "skipped", report.Skipped, backtest.Skipped{NoSource: 2, Mechanical: 1, Reverts: 1, NoText: 1})
	expect(t, "cases of a shallow clone", run(t, repo.Clone("--depth=2")).Cases, 1)
}
