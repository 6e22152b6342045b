// Package backtest scores the registry's impact on a repository's own history, beside BM25.
//
// A past commit's message stands in for a task's text, and the source files that the commit changed are the right
// answer. Each ranker sees the repository as it was at the commit's parent.
package backtest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// Options choose the cases.
type Options struct {
	// Since, unless it is zero, leaves out what was committed earlier.
	Since time.Time
	// Limit is the most cases to score, and is at least 1.
	Limit int
	// Progress, if set, is called after each case.
	Progress func(done, total int)
}

// Result is how the rankers did on one case.
type Result struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	// Changed has the source files that the commit changed, and Files the first that impact gave.
	Changed []string `json:"changed"`
	Files   []string `json:"files"`
	Places  Places   `json:"places"`
	// Scope is impact's estimate, and TrueScope grades what the commit changed.
	Scope     registry.Scope `json:"scope"`
	TrueScope registry.Scope `json:"trueScope"`
}

// Places has the place of the first changed file in each ranker's list, from 1. It is 0 where the list has none.
type Places struct {
	Impact     int `json:"impact"`
	BM25       int `json:"bm25"`
	BM25Source int `json:"bm25Source"`
}

// Run scores the latest commits up to head. It indexes into a temporary folder,
// so that the project's own cache keeps the trees that are in use.
func Run(ctx context.Context, runner *proc.Runner, head registry.Revision, options Options) (Report, error) {
	stored := git.NewObjectReader(head.GitDir, runner)
	cases, skipped, err := findCases(ctx, stored, head.Commit, options)
	if err != nil {
		return Report{}, err
	}
	cacheDir, err := os.MkdirTemp("", "openswarm-eval-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(cacheDir)

	s := scorer{registry: registry.New(cacheDir, runner), corpus: &corpus{stored: stored}, head: head}
	results := make([]Result, len(cases))
	for i, c := range cases {
		if results[i], err = s.score(ctx, c); err != nil {
			return Report{}, fmt.Errorf("score commit %s: %w", c.commit, err)
		}
		if options.Progress != nil {
			options.Progress(i+1, len(cases))
		}
	}
	return summarize(results, skipped), nil
}

// scorer asks the rankers about one repository.
type scorer struct {
	registry *registry.Registry
	corpus   *corpus
	head     registry.Revision
}

func (s scorer) score(ctx context.Context, c testCase) (Result, error) {
	tree, err := s.corpus.stored.TreeOf(ctx, c.parent)
	if err != nil {
		return Result{}, err
	}
	documents, err := s.corpus.documentsOf(ctx, tree)
	if err != nil {
		return Result{}, err
	}
	parent := registry.Revision{Project: s.head.Project, GitDir: s.head.GitDir, Tree: tree, Commit: c.parent}
	impact, err := s.registry.Impact(ctx, parent, c.text)
	if err != nil {
		return Result{}, err
	}

	placeIn := func(paths []string) int {
		return 1 + slices.IndexFunc(paths, func(path string) bool { return slices.Contains(c.changed, path) })
	}
	sources := slices.DeleteFunc(slices.Clone(documents), func(d document) bool {
		return source.RoleOf(d.path) != source.RoleSource
	})
	subject, _, _ := strings.Cut(c.text, "\n")
	return Result{
		Commit: c.commit, Subject: subject, Changed: c.changed, Files: impact.Files[:min(len(impact.Files), topPlaces)],
		Places: Places{
			Impact:     placeIn(impact.Files),
			BM25:       placeIn(bm25(documents, c.text)),
			BM25Source: placeIn(bm25(sources, c.text)),
		},
		Scope: impact.Scope, TrueScope: registry.ScopeOf(c.sourceFiles),
	}, nil
}
