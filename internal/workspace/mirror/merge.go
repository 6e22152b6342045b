package mirror

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/workspace/lfs"
	"github.com/openswarm/openswarm/pkg/flow"
)

// maxConflicts is far more than an agent can resolve in one go.
const maxConflicts = 200

// Merge is a branch merged into a head, as far as git can do it alone.
type Merge struct {
	flow.Merge
	// Commit is the branch's tip.
	Commit string `json:"commit"`
	// Ancestor is what both sides began with, where the mirror's history does not show that.
	Ancestor string `json:"ancestor,omitempty"`
	// Label, if set, is what conflict markers have in place of Commit.
	Label string `json:"label,omitempty"`
}

// Landed is work in a head that a branch has got in another form, as by a squash. The zero value is none.
type Landed struct {
	// Commit is one of the work's commits that the head has. Head is its last one, which the head may have too.
	Commit, Head string
}

// MergeInto merges the branch start.Branch of origin into the fetched head. It returns
// the result as a base: a commit that is never published, with both parents and any
// conflict markers. If the head has all of the branch, it returns the head and no merge.
// The merge starts from any landed work, so that its changes do not conflict with themselves.
func (m *Mirror) MergeInto(ctx context.Context, head Base, start Start, landed Landed) (Base, *Merge, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return head, nil, err
	}
	defer unlock()
	tip, err := m.fetchToMerge(ctx, start)
	if err != nil {
		return head, nil, err
	}
	if has, err := m.git.IsAncestor(ctx, m.Dir, tip, head.Commit); has || err != nil {
		return head, nil, err
	}
	merge := &Merge{Merge: flow.Merge{Branch: start.Branch}, Commit: tip}
	if err := m.startFromLanded(ctx, start, head.Commit, landed, merge); err != nil {
		return head, nil, err
	}
	tree, err := m.mergeTrees(ctx, head.Commit, merge)
	if err != nil {
		return head, nil, err
	}
	message := "Merge " + start.Branch + ", as far as git can"
	scaffold := git.Commit{Tree: tree, Parent: head.Commit, Merged: tip, Message: message}
	commit, err := m.git.Run(ctx, scaffold.Command(m.Dir, start.Checkout))
	if err != nil {
		return head, nil, err
	}
	base, err := m.Unfold(ctx, start, Base{Commit: commit, Tree: tree, Branch: head.Branch})
	return base, merge, err
}

// fetchToMerge returns the tip of the branch, with the history that a merge needs.
func (m *Mirror) fetchToMerge(ctx context.Context, start Start) (string, error) {
	var options []string
	if _, err := os.Stat(filepath.Join(m.Dir, "shallow")); err == nil {
		options = []string{"--unshallow"}
	}
	ref, err := m.FetchRef(ctx, start.Origin(), "refs/heads/"+start.Branch, options...)
	if err != nil {
		return "", err
	}
	return m.git.Run(ctx, git.OnObjects(m.Dir, "rev-parse", ref))
}

// startFromLanded sets the merge's Ancestor to the latest landed commit that head has. Its Label becomes a commit with
// the branch's files and with that ancestor in its history. Nothing is set if head was rewritten and has no such commit.
func (m *Mirror) startFromLanded(ctx context.Context, start Start, head string, landed Landed, merge *Merge) error {
	if landed.Commit == "" {
		return nil
	}
	if _, err := m.git.Run(ctx, git.OnObjects(m.Dir, "cat-file", "-e", landed.Commit)); git.AnsweredNo(err) {
		return nil
	}
	if has, err := m.git.IsAncestor(ctx, m.Dir, landed.Commit, head); !has || err != nil {
		return err
	}
	// A person may have merged later commits of that work into the head.
	if _, err := m.FetchRef(ctx, start.Origin(), landed.Head); err != nil {
		return err
	}
	common, err := m.git.Run(ctx, git.OnObjects(m.Dir, "merge-base", head, landed.Head))
	if err != nil {
		return err
	}
	isLater, err := m.git.IsAncestor(ctx, m.Dir, landed.Commit, common)
	if err != nil {
		return err
	}
	merge.Ancestor = landed.Commit
	if isLater {
		merge.Ancestor = common
	}
	scaffold := git.Commit{Tree: merge.Commit + "^{tree}", Parent: merge.Commit, Merged: merge.Ancestor, Message: "-"}
	merge.Label, err = m.git.Run(ctx, scaffold.Command(m.Dir, git.Checkout{Identity: git.OwnIdentity()}))
	return err
}

// mergeTrees returns the merged tree, and fills in what merge says of conflicts.
func (m *Mirror) mergeTrees(ctx context.Context, head string, merge *Merge) (string, error) {
	theirs := cmp.Or(merge.Label, merge.Commit)
	merged, err := m.git.MergeTree(ctx, m.Dir, head, theirs)
	if err != nil || merged.Clean {
		return merged.Tree, err
	}
	if err := m.checkResolvable(ctx, merged, head); err != nil {
		return "", err
	}
	merge.Conflicts, merge.Report = merged.Paths(), merged.Report(head, "HEAD^1", theirs, "HEAD^2")
	merge.Ours, err = m.DescribeCommits(ctx, merge.Commit+".."+head, merge.Conflicts)
	if err != nil {
		return "", err
	}
	merge.Theirs, err = m.DescribeCommits(ctx, head+".."+merge.Commit, merge.Conflicts)
	return merged.Tree, err
}

// checkResolvable refuses a conflict that is beyond what an agent can publish.
func (m *Mirror) checkResolvable(ctx context.Context, merged git.TreeMerge, head string) error {
	if _, rest, found := strings.Cut(merged.Messages, git.BinaryConflict); found {
		path, _, _ := strings.Cut(rest, " ("+head)
		return &git.RefusedError{
			Reason: "both sides have changed " + path + ", which is binary; merge the base by hand",
		}
	}
	var files []guard.File
	for _, stage := range merged.Stages {
		mode, _, _ := strings.Cut(stage, " ")
		_, path, _ := strings.Cut(stage, "\t")
		if guard.Kind(mode) == guard.Submodule {
			return &git.RefusedError{Reason: "both sides have moved the submodule " + path + "; merge the base by hand"}
		}
		files = append(files, guard.File{Path: path, Kind: guard.Kind(mode)})
	}
	if count := len(merged.Paths()); count == 0 || count > maxConflicts {
		return &git.RefusedError{
			Reason: fmt.Sprintf("the merge has conflicts that git cannot put down to files, "+
				"or in more than %d; merge the base by hand", maxConflicts),
		}
	}
	inLFS, _, err := lfs.Split(ctx, m.git, m.Dir, merged.Tree, files)
	if len(inLFS) > 0 {
		return &git.RefusedError{
			Reason: "both sides have changed " + inLFS[0].Path + ", which is in Git LFS; merge the base by hand",
		}
	}
	return err
}

// DescribeCommits returns the messages of the commits in span that touch paths, cut to suit a prompt.
func (m *Mirror) DescribeCommits(ctx context.Context, span string, paths []string) (string, error) {
	log, err := m.git.Run(ctx,
		git.OnObjects(m.Dir, "log", "--no-merges", "--max-count=20", "--format=%h %s%n%w(0,4,4)%b",
			span).WithPaths(paths))
	return fmt.Sprintf("%.*s", git.MaxAccountRunes, strings.TrimSpace(log)), err
}
