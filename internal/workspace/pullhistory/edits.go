// Package pullhistory reads from git what became of a pull request: the commits that others added to it, and any revert
// of its merge. It fetches into the project's mirror, and asks the code host's API nothing.
package pullhistory

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// maxComparedPaths keeps a command line short.
const maxComparedPaths = 200

// Reader reads the history of one project.
type Reader struct {
	Git    *git.Runner
	Mirror *mirror.Mirror
	// Start has the project's checkout and the token for its origin.
	Start mirror.Start
}

// Pushed is what OpenSwarm has pushed to a pull request.
type Pushed struct {
	// Published is the head of the original work. Nothing in its history is an edit.
	Published string
	// Added has the later commits, oldest first. What a merge among them brought in is no edit either.
	Added []string
}

// Last returns the latest commit.
func (p Pushed) Last() string { return p.all()[len(p.Added)] }

func (p Pushed) all() []string { return append([]string{p.Published}, p.Added...) }

// Edits are what others have done to a pull request's content.
type Edits struct {
	// Commits are theirs, without those that change nothing or are rebased copies of ours.
	Commits []string
	// Rewritten says that our last change is gone from the history, as after an amend or a force-push.
	Rewritten bool
}

// Any reports whether the content was edited.
func (e Edits) Any() bool { return len(e.Commits) > 0 || e.Rewritten }

// Edits returns the edits in the pull request that ended at head. candidates are its commits that may be edits.
func (r Reader) Edits(ctx context.Context, ours Pushed, head string, candidates []string) (Edits, error) {
	if err := r.fetch(ctx, append([]string{head}, ours.all()...)); err != nil {
		return Edits{}, err
	}
	known := []string{"^" + ours.Published}
	for _, commit := range ours.Added {
		known = append(known, "^"+commit+"^2")
	}
	// The path leaves out empty commits, by which people start CI again.
	beyondOurs, err := r.lines(ctx, slices.Concat(
		[]string{"rev-list", "--ignore-missing", "--no-merges", "--full-history", head}, known, []string{"--", "."})...)
	if err != nil {
		return Edits{}, err
	}
	var edits Edits
	notEdits := ours.all()
	for _, commit := range ours.all() {
		copies, isLost, err := r.copiesOf(ctx, commit, head, commit == ours.Published)
		if err != nil {
			return Edits{}, err
		}
		notEdits = append(notEdits, copies...)
		edits.Rewritten = isLost
	}
	for _, commit := range candidates {
		if slices.Contains(beyondOurs, commit) && !slices.Contains(notEdits, commit) {
			edits.Commits = append(edits.Commits, commit)
		}
	}
	return edits, nil
}

// copiesOf returns the commits of head that make the same change as a commit of ours, or as one in its history.
// isLost says that head has such a change of ours neither as it was nor as a copy.
func (r Reader) copiesOf(
	ctx context.Context, commit, head string, withHistory bool,
) (copies []string, isLost bool, err error) {
	compare := []string{"rev-list", "--cherry-mark", "--no-merges", commit + "..." + head}
	if !withHistory {
		compare = append(compare, "--not", commit+"^@")
	}
	marked, err := r.lines(ctx, append(compare, "--left-right")...)
	for _, line := range marked {
		if copied, isCopy := strings.CutPrefix(line, "="); isCopy {
			copies = append(copies, copied)
		}
		isLost = isLost || strings.HasPrefix(line, "<")
	}
	return copies, isLost, err
}

// Patch returns the change of one commit among the [Edits], without its message, which may quote anyone.
func (r Reader) Patch(ctx context.Context, commit string) (string, error) {
	return r.Git.Run(ctx, git.OnObjects(r.Mirror.Dir, "show", "--format=", "--no-ext-diff", commit))
}

// PatchOfRewrite returns how head differs from our last commit, in the files that the commits among the [Edits] change.
func (r Reader) PatchOfRewrite(ctx context.Context, ours Pushed, head string, edits Edits) (string, error) {
	names, err := r.Git.Run(ctx, git.OnObjects(r.Mirror.Dir,
		append([]string{"show", "--format=", "--name-only", "-z"}, edits.Commits...)...))
	if err != nil {
		return "", err
	}
	paths := git.SplitNUL(names)
	diff := git.OnObjects(r.Mirror.Dir, "diff", "--no-ext-diff", ours.Last(), head)
	return r.Git.Run(ctx, diff.WithPaths(paths[:min(len(paths), maxComparedPaths)]))
}

// fetch brings commits into the mirror. A host keeps those of a pull request, also after its branch is deleted.
func (r Reader) fetch(ctx context.Context, commits []string) error {
	unlock, err := r.Mirror.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for _, commit := range commits {
		if !git.ObjectID.MatchString(commit) {
			return &git.RefusedError{Reason: "the code host has named a commit that cannot be one"}
		}
		if r.Mirror.Has(ctx, commit) {
			continue
		}
		if _, err := r.Mirror.FetchRef(ctx, r.Start.Origin(), commit, "--no-tags"); err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) lines(ctx context.Context, args ...string) ([]string, error) {
	output, err := r.Git.Run(ctx, git.OnObjects(r.Mirror.Dir, args...))
	return strings.FieldsFunc(output, func(c rune) bool { return c == '\n' }), err
}
