// Package mining finds the past changes of a repository that can serve as cases. It calls no model.
package mining

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/history"
	"github.com/openswarm/openswarm/internal/markdown"
)

const (
	// maxCodeFiles is the most files of code that a case's fix may change.
	maxCodeFiles = 30
	idLength     = 10
)

// Grader runs the hidden tests of a case on its base, with the true fix or without.
type Grader func(ctx context.Context, withFix bool) ([]eval.Failure, error)

// Miner works on one checkout.
type Miner struct {
	History history.Repository
	// OnBase calls use with a grader for a solution. Its error is a [*history.UnusableError] if the project cannot be
	// tested at that commit.
	OnBase func(ctx context.Context, commit string, solution history.Solution, use func(Grader) error) error
	Issues Issues
	// OnTry is told of each candidate before it is tried, and OnVerdict after. dropped is empty for one that is kept.
	OnTry     func(c eval.Case)
	OnVerdict func(c eval.Case, dropped string)
}

// Search says where to look, and where the cases go.
type Search struct {
	File  string
	Since time.Time
	// Limit is the number of cases at which the file is full.
	Limit int
}

// Yield is what a search has found.
type Yield struct {
	File string `json:"file"`
	// Commits counts those that were looked at. Only one that changes both code and tests is a candidate.
	Commits int `json:"commits"`
	// Cases has the ids of all the file's cases but those to skip, and Added counts the new ones.
	Cases   []string  `json:"cases"`
	Added   int       `json:"added"`
	Dropped []Dropped `json:"dropped"`
}

// Dropped is a candidate that makes no case.
type Dropped struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Why   string `json:"why"`
}

// Mine adds each case to the file as it is found, so a search that is cut short loses nothing.
func (m Miner) Mine(ctx context.Context, search Search) (Yield, error) {
	yield := Yield{File: search.File, Cases: []string{}, Dropped: []Dropped{}}
	known, err := eval.ReadCases(search.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return yield, err
	}
	for _, c := range known {
		if c.TestPatch != "" {
			return yield, fmt.Errorf("%s is in SWE-bench's form, to which nothing is added; name another file", search.File)
		} else if !c.Skip {
			yield.Cases = append(yield.Cases, c.ID)
		}
	}
	for commit, err := range m.History.Commits(ctx, search.Since) {
		if err != nil || len(yield.Cases) >= search.Limit {
			return yield, err
		}
		yield.Commits++
		isKnown := func(c eval.Case) bool { return strings.HasPrefix(commit.ID, c.Fix) }
		if len(commit.TestFiles) == 0 || len(commit.CodeFiles) == 0 || slices.ContainsFunc(known, isKnown) {
			continue
		}
		if err := m.consider(ctx, commit, &yield); err != nil {
			return yield, err
		}
	}
	return yield, nil
}

func (m Miner) consider(ctx context.Context, commit history.Commit, yield *Yield) error {
	messages := []string{commit.Message}
	if commit.IsMerge {
		merged, err := m.History.MergedMessages(ctx, commit)
		if err != nil {
			return err
		}
		messages = append(messages, merged...)
	}
	c := eval.Case{ID: commit.ID[:idLength], Base: commit.Parent, Fix: commit.ID, TestFiles: commit.TestFiles}
	c.Title, c.Body = textOfMessages(messages)
	c.TextFrom = eval.FromMessage

	m.OnTry(c)
	dropped := fmt.Sprintf("it changes over %d files of code", maxCodeFiles)
	if len(commit.CodeFiles) <= maxCodeFiles {
		var err error
		if dropped, err = m.validate(ctx, &c); err != nil {
			return err
		}
	}
	if dropped != "" {
		yield.Dropped = append(yield.Dropped, Dropped{ID: c.ID, Title: c.Title, Why: dropped})
		m.OnVerdict(c, dropped)
		return nil
	}
	if issue, found := m.Issues.linkedTo(ctx, messages); found {
		c.Title, c.Body, c.TextFrom = issue.Title, tidy(issue.Body), eval.FromIssue
	}
	yield.Cases, yield.Added = append(yield.Cases, c.ID), yield.Added+1
	m.OnVerdict(c, "")
	return eval.AppendCase(yield.File, c)
}

// KeepValid returns the cases that hold on this machine, with what fails in each.
func (m Miner) KeepValid(ctx context.Context, cases []eval.Case) (valid []eval.Case, err error) {
	for _, c := range cases {
		m.OnTry(c)
		dropped, err := m.validate(ctx, &c)
		if err != nil {
			return nil, err
		}
		if m.OnVerdict(c, dropped); dropped == "" {
			valid = append(valid, c)
		}
	}
	return valid, nil
}

// validate fills in what fails in a case, or returns why it is none.
func (m Miner) validate(ctx context.Context, c *eval.Case) (dropped string, err error) {
	base, err := m.History.BaseOf(ctx, *c)
	if err != nil {
		return "", err
	}
	solution, err := m.History.SolutionOf(ctx, *c)
	if err == nil {
		err = m.OnBase(ctx, base.Commit, solution, func(grade Grader) error { return tryTwice(ctx, grade, c) })
	}
	if unusable, ok := errors.AsType[*history.UnusableError](err); ok {
		const maxLength = 300
		return markdown.Line(unusable.Why, maxLength), nil
	}
	return "", err
}

// tryTwice returns a [*history.UnusableError] unless the fix makes the same failures go in two rounds.
func tryTwice(ctx context.Context, grade Grader, c *eval.Case) error {
	for round := range 2 {
		before, err := grade(ctx, false)
		if err != nil {
			return err
		}
		if len(before) == 0 && round == 0 {
			return &history.UnusableError{Why: "its tests pass without the fix"}
		}
		after, err := grade(ctx, true)
		if err != nil {
			return err
		}
		anyway := eval.Names(after, nil)
		mended := eval.Names(before, anyway)
		isAsBefore := slices.Equal(anyway, c.FailsAnyway) && slices.Equal(mended, c.FailToPass)
		switch {
		case round > 0 && !isAsBefore:
			return &history.UnusableError{Why: "its tests are flaky: a second round gave another result"}
		case len(mended) == 0:
			return &history.UnusableError{Why: "what fails without the fix also fails with it: " + eval.List(anyway)}
		}
		c.FailToPass, c.FailsAnyway = mended, anyway
	}
	return nil
}
