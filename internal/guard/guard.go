// Package guard looks a change over for what must not be published, what a
// person must allow first, and what a reviewer should not miss.
package guard

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// MaxFileBytes is the size of the largest file that a change may add or edit.
	MaxFileBytes = 10_000_000
	// binaryProbeBytes is how far git looks for the NUL that makes a file binary.
	binaryProbeBytes = 8000
)

// Repository holds the trees that are compared.
type Repository interface {
	// WalkChanges visits each file that differs between two trees.
	WalkChanges(ctx context.Context, from, to string, visit func(Change) error) error
	// Links returns the target of each symbolic link in a tree, by its path.
	Links(ctx context.Context, tree string) (map[string]string, error)
}

// Change is a file before and after. Old is zero if it was added, and New if it was deleted.
type Change struct {
	Old, New File
}

// File is an entry of a tree.
type File struct {
	Path string
	Kind Kind
	// ID is git's name for the content.
	ID   string
	Size int64
	// Content is nil for a submodule, and if Size is over [MaxFileBytes].
	Content []byte
	// LFSContent, if set, is the path of what Content only points to. Nothing need be there.
	LFSContent string
}

// Kind is an entry's mode, as git writes it.
type Kind string

// The kinds of entry that are not regular files.
const (
	Link      Kind = "120000"
	Submodule Kind = "160000"
)

// Rules are what differs between projects and tasks.
type Rules struct {
	// Secrets are values that are known to be real credentials.
	Secrets []string
	// Protected has patterns that pass [CheckPattern]. Allowed has the [Report.Stamps] that a person has agreed to.
	Protected, Allowed []string
	// TestCommand is empty if the project has none.
	TestCommand string
}

// Report is what the guards found.
type Report struct {
	// Refused must be mended, Protected allowed by a person, and Noted looked at.
	Refused, Protected, Noted []flow.Finding
	// Stamps stand for the changes in Protected, exactly as they are.
	Stamps []string
}

// Check looks over the change from the tree base to tree.
func Check(ctx context.Context, repository Repository, base, tree string, rules Rules) (Report, error) {
	c := &checker{Rules: rules, declared: map[string]int{}}
	if err := repository.WalkChanges(ctx, base, tree, c.visit); err != nil {
		return Report{}, err
	}
	if len(c.changedLinks) > 0 {
		links, err := repository.Links(ctx, tree)
		if err != nil {
			return Report{}, err
		}
		c.checkLinks(links)
	}
	c.noteLostTests()
	slices.SortStableFunc(c.report.Noted, func(a, b flow.Finding) int { return strings.Compare(a.Path, b.Path) })
	return c.report, nil
}

// checker is one check in progress.
type checker struct {
	Rules
	report Report

	changedLinks []string
	// declared counts the tests that files have gained, by name, and lost has those that they have lost.
	declared map[string]int
	lost     []lostTests
}

func (c *checker) refuse(path, format string, args ...any) {
	c.report.Refused = append(c.report.Refused, finding(path, fmt.Sprintf(format, args...)))
}

func (c *checker) note(path, format string, args ...any) {
	c.report.Noted = append(c.report.Noted, finding(path, fmt.Sprintf(format, args...)))
}

// finding keeps a strange path from passing for more than one line, and a credential from being repeated.
func finding(path, text string) flow.Finding {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		path = strconv.Quote(path)
	}
	return flow.Finding{Path: Mask(path), Text: Mask(text)}
}

func (c *checker) visit(change Change) error {
	c.checkProtected(change)
	c.checkTests(change)
	c.checkTestScript(change)
	c.checkName(change)
	if change.New.Kind == Link {
		c.changedLinks = append(c.changedLinks, change.New.Path)
	}
	switch file := change.New; {
	case file.Path == "", file.ID == change.Old.ID:
		return nil
	case file.Kind == Submodule:
		c.note(file.Path, "is a submodule, and moves to the commit %s", file.ID)
		return nil
	case file.Size > MaxFileBytes:
		c.refuse(file.Path, "has %d bytes, which is over the limit of %d MB; leave it out, or make it smaller", file.Size, MaxFileBytes/1_000_000)
		return nil
	case file.LFSContent != "":
		c.note(file.Path, "is kept in Git LFS, so the diff does not show its content")
	case bytes.IndexByte(file.Content[:min(len(file.Content), binaryProbeBytes)], 0) >= 0:
		c.note(file.Path, "is binary, so the diff does not show its content")
	case countMarkers(file.Content) > countMarkers(change.Old.Content):
		c.note(file.Path, "has new conflict markers")
	}
	return c.checkCredentials(change)
}

// countMarkers leaves out the line between the two sides, which also underlines headings.
func countMarkers(content []byte) (count int) {
	for line := range bytes.Lines(content) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			count++
		}
	}
	return count
}
