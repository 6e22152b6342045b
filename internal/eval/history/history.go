// Package history reads past changes from a person's checkout, in which it changes nothing.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/guard/testfile"
)

const (
	// logPage is how many commits are read at a time.
	logPage = 200
	// maxChangeBytes bounds the files of a case's fix, and those of its tests.
	maxChangeBytes = 16 << 20
)

// Repository is a checkout.
type Repository struct {
	Git  *git.Runner
	Path string
}

// Commit is a commit of the checked-out branch. A merge stands for all that it has brought in.
type Commit struct {
	ID, Parent, Message string
	IsMerge             bool
	// TestFiles and CodeFiles are the paths that it changes. Documents are in neither.
	TestFiles, CodeFiles []string
}

// IsTest reports whether a path belongs to the tests, and so is hidden from agents.
func IsTest(file string) bool { return testfile.Is(file) || testfile.IsData(file) }

// Commits yields the commits of HEAD's first parents since a time, newest first. It leaves out the first of all.
func (r Repository) Commits(ctx context.Context, since time.Time) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		for next := "HEAD"; next != ""; {
			page, err := r.readLog(ctx, next, since)
			if err != nil {
				yield(Commit{}, err)
				return
			}
			next = ""
			for _, commit := range page {
				if commit.Parent == "" || !yield(commit, nil) {
					return
				}
				next = commit.Parent
			}
		}
	}
}

func (r Repository) readLog(ctx context.Context, from string, since time.Time) (page []Commit, err error) {
	log, err := r.Git.InCheckout(ctx, r.Path, "log", "--first-parent", "--diff-merges=first-parent", "--no-renames",
		"--no-show-signature", "--no-follow", "--encoding=UTF-8", "--name-only", "-z", "--format=%x00%x00%H %P%x00%B",
		"-n", strconv.Itoa(logPage), fmt.Sprintf("--max-age=%d", max(since.Unix(), 0)), from, "--")
	if err != nil {
		return nil, git.Refusal(ctx, err, "cannot read the history of %s", r.Path)
	}
	for fields := strings.Split(log, "\x00"); len(fields) > 1; {
		if fields[0] == "" { // each commit comes after empty fields
			fields = fields[1:]
			continue
		}
		ids := append(strings.Fields(fields[0]), "")
		commit := Commit{ID: ids[0], Parent: ids[1], IsMerge: len(ids) > 3, Message: strings.TrimSpace(fields[1])}
		for fields = fields[2:]; len(fields) > 0 && fields[0] != ""; fields = fields[1:] {
			commit.addFile(strings.TrimPrefix(fields[0], "\n"))
		}
		page = append(page, commit)
	}
	return page, nil
}

func (c *Commit) addFile(file string) {
	switch {
	case IsTest(file):
		c.TestFiles = append(c.TestFiles, file)
	case !slices.Contains([]string{".md", ".rst", ".adoc"}, strings.ToLower(path.Ext(file))):
		c.CodeFiles = append(c.CodeFiles, file)
	}
}

// MergedMessages returns the messages of the commits that a merge has brought in, oldest first.
func (r Repository) MergedMessages(ctx context.Context, merge Commit) ([]string, error) {
	log, err := r.Git.InCheckout(ctx, r.Path, "log", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "-z",
		"--format=%B", "--reverse", "-n", "20", merge.Parent+".."+merge.ID, "--")
	return git.SplitNUL(log), err
}

// Base is the commit on which a case starts.
type Base struct {
	Commit string
	Time   time.Time
	// IsPushed says that a branch of origin has it, so that another machine can fetch it.
	IsPushed bool
}

// ErrNoCommit means that the checkout lacks a commit.
var ErrNoCommit = errors.New("the checkout lacks the commit")

// BaseOf returns the base of a case. Its error may be [ErrNoCommit].
func (r Repository) BaseOf(ctx context.Context, c eval.Case) (Base, error) {
	commit, err := r.resolve(ctx, c.Base)
	if err != nil {
		return Base{}, err
	}
	stamp, stampErr := r.Git.InCheckout(ctx, r.Path, "log", "-1", "--no-show-signature", "--format=%ct", commit, "--")
	carriers, err := r.Git.InCheckout(ctx, r.Path, "for-each-ref", "--count=1", "--contains", commit, "refs/remotes/origin")
	seconds, parseErr := strconv.ParseInt(stamp, 10, 64)
	return Base{Commit: commit, Time: time.Unix(seconds, 0), IsPushed: carriers != ""}, errors.Join(stampErr, err, parseErr)
}

func (r Repository) resolve(ctx context.Context, id string) (string, error) {
	commit, err := r.Git.InCheckout(ctx, r.Path, "rev-parse", "--verify", "--quiet", id+"^{commit}")
	if git.AnsweredNo(err) {
		return "", fmt.Errorf("%w %.12s", ErrNoCommit, id)
	}
	return commit, err
}

// Solution is what a case keeps from the agents.
type Solution struct {
	Fix, Tests eval.Change
}

// UnusableError says why a change cannot be a case.
type UnusableError struct {
	Why string
}

func (e *UnusableError) Error() string { return e.Why }

// SolutionOf returns the true fix and the hidden tests of a case. Its error may be [ErrNoCommit] or an [*UnusableError].
func (r Repository) SolutionOf(ctx context.Context, c eval.Case) (solution Solution, err error) {
	base, err := r.resolve(ctx, c.Base)
	if err != nil {
		return solution, err
	}
	err = r.withObjects(ctx, func(gitDir string) (err error) {
		if c.TestPatch != "" {
			solution, err = r.applyPatches(ctx, gitDir, base, c)
		} else {
			solution, err = r.splitCommit(ctx, gitDir, base, c)
		}
		return err
	})
	return solution, err
}

// withObjects calls use with a git directory that borrows the checkout's objects, and takes whatever is written.
func (r Repository) withObjects(ctx context.Context, use func(gitDir string) error) error {
	objects, err := r.Git.InCheckout(ctx, r.Path, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	return git.InEmptyDir(func(gitDir string) error {
		alternates := filepath.Join(gitDir, "objects", "info", "alternates")
		if err := os.WriteFile(alternates, []byte(objects+"\n"), 0o600); err != nil {
			return err
		}
		return use(gitDir)
	})
}

func (r Repository) splitCommit(ctx context.Context, gitDir, base string, c eval.Case) (Solution, error) {
	fixed, err := r.resolve(ctx, c.Fix)
	if err != nil {
		return Solution{}, err
	}
	isHidden := func(file string) bool { return slices.Contains(c.TestFiles, file) }
	tests, testsErr := r.changeBetween(ctx, gitDir, base, fixed, isHidden)
	fix, fixErr := r.changeBetween(ctx, gitDir, base, fixed, func(file string) bool { return !isHidden(file) })
	if testsErr == nil && len(tests.Paths()) == 0 {
		testsErr = &UnusableError{"its fix changes none of its testFiles"}
	}
	return Solution{Fix: fix, Tests: tests}, cmp.Or(testsErr, fixErr)
}

func (r Repository) applyPatches(ctx context.Context, gitDir, base string, c eval.Case) (Solution, error) {
	fix, fixErr := r.changeByPatch(ctx, gitDir, base, c.Patch)
	tests, testsErr := r.changeByPatch(ctx, gitDir, base, c.TestPatch)
	return Solution{Fix: fix, Tests: tests}, cmp.Or(fixErr, testsErr)
}

func (r Repository) changeByPatch(ctx context.Context, gitDir, base, patch string) (eval.Change, error) {
	index := filepath.Join(gitDir, "index")
	if _, err := r.Git.Run(ctx, git.OnIndex(gitDir, index, "read-tree", base)); err != nil {
		return eval.Change{}, err
	}
	apply := git.OnIndex(gitDir, index, "apply", "--cached", "--whitespace=nowarn")
	apply.Stdin = strings.TrimSuffix(patch, "\n") + "\n"
	if _, err := r.Git.Run(ctx, apply); err != nil {
		return eval.Change{}, cmp.Or[error](context.Cause(ctx), &UnusableError{"a patch does not apply: " + err.Error()})
	}
	tree, err := r.Git.Run(ctx, git.OnIndex(gitDir, index, "write-tree"))
	if err != nil {
		return eval.Change{}, err
	}
	return r.changeBetween(ctx, gitDir, base, tree, func(string) bool { return true })
}

func (r Repository) changeBetween(
	ctx context.Context, gitDir, from, to string, chosen func(path string) bool,
) (change eval.Change, err error) {
	changes, err := r.Git.DiffTrees(ctx, gitDir, from, to)
	if err != nil {
		return change, err
	}
	passedOver := func(file guard.File) bool { return file.Path == "" || !chosen(file.Path) }
	before, after := git.Sides(changes)
	before, after = slices.DeleteFunc(before, passedOver), slices.DeleteFunc(after, passedOver)
	if slices.ContainsFunc(slices.Concat(before, after), func(file guard.File) bool { return !git.HasBlob(file) }) {
		return change, &UnusableError{"it moves a submodule"}
	}
	for _, file := range before {
		if !slices.ContainsFunc(after, func(kept guard.File) bool { return kept.Path == file.Path }) {
			change.Remove = append(change.Remove, file.Path)
		}
	}
	var size int64
	err = r.Git.ReadFiles(ctx, gitDir, after, func(file guard.File) error {
		if size += file.Size; size > maxChangeBytes || file.Size > guard.MaxFileBytes {
			return &UnusableError{"its files are too large"}
		}
		change.Put = append(change.Put, eval.File{Path: file.Path, Kind: file.Kind, Content: file.Content})
		return nil
	})
	return change, err
}
