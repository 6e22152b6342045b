package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// MaxAccountRunes bounds each text that describes a merge.
const MaxAccountRunes = 6000

// BinaryConflict is in the message about a file of which git keeps the first side, with no trace of the other.
const BinaryConflict = "Cannot merge binary files: "

// TreeMerge is what git makes of two commits.
type TreeMerge struct {
	Tree  string
	Clean bool
	// Stages has a line for each side of each conflict.
	Stages   []string
	Messages string
}

// MergeTree merges two commits without touching any file. A conflict is not an error.
func (r *Runner) MergeTree(ctx context.Context, gitDir, ours, theirs string) (TreeMerge, error) {
	in := OnObjects(gitDir, "merge-tree", "--write-tree", "-z", ours, theirs)
	in.Options = append(in.Options, "-c", "merge.conflictStyle=diff3")
	output, err := r.Run(ctx, in)
	// First come the tree and each side of each conflict, and then, after an empty field, the messages.
	listing, messages, _ := strings.Cut(output, "\x00\x00")
	fields := SplitNUL(listing)
	if len(fields) == 0 || (err != nil && !AnsweredNo(err)) {
		return TreeMerge{}, Refusal(ctx, err, "cannot merge, which needs git 2.38 and a common ancestor")
	}
	return TreeMerge{Tree: fields[0], Clean: err == nil, Stages: fields[1:], Messages: messages}, nil
}

// Paths returns the paths that have conflicts.
func (m TreeMerge) Paths() (paths []string) {
	for _, stage := range m.Stages {
		_, path, _ := strings.Cut(stage, "\t")
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

// Report is git's account of the conflicts, with each commit under the name that follows it.
func (m TreeMerge) Report(ours, ourName, theirs, theirName string) string {
	reports := slices.DeleteFunc(SplitNUL(m.Messages), func(field string) bool {
		return !strings.HasPrefix(field, "CONFLICT") && !strings.Contains(field, BinaryConflict) ||
			!strings.HasSuffix(field, "\n")
	})
	// A commit that is part of a file's name stays as it is.
	names := strings.NewReplacer("~"+ours, "~"+ours, "~"+theirs, "~"+theirs, ours, ourName, theirs, theirName)
	return fmt.Sprintf("%.*s", MaxAccountRunes, names.Replace(strings.Join(reports, "")))
}
