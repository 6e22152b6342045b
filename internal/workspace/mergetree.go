package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// binaryConflict is in the message about a file of which git keeps the first side, with no trace of the other.
const binaryConflict = "Cannot merge binary files: "

// treeMerge is what git makes of two commits.
type treeMerge struct {
	tree  string
	clean bool
	// stages has a line for each side of each conflict.
	stages   []string
	messages string
}

func (m *Manager) mergeTree(ctx context.Context, gitDir, ours, theirs string) (treeMerge, error) {
	in := onObjects(gitDir, "merge-tree", "--write-tree", "-z", ours, theirs)
	in.options = append(in.options, "-c", "merge.conflictStyle=diff3")
	output, err := m.git(ctx, in)
	// First come the tree and each side of each conflict, and then, after an empty field, the messages.
	listing, messages, _ := strings.Cut(output, "\x00\x00")
	fields := splitNUL(listing)
	if len(fields) == 0 || (err != nil && !answeredNo(err)) {
		return treeMerge{}, refusal(ctx, err, "cannot merge, which needs git 2.38 and a common ancestor")
	}
	return treeMerge{tree: fields[0], clean: err == nil, stages: fields[1:], messages: messages}, nil
}

func (m treeMerge) paths() (paths []string) {
	for _, stage := range m.stages {
		_, path, _ := strings.Cut(stage, "\t")
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

// report is git's account of the conflicts, with each commit under the name that follows it.
func (m treeMerge) report(ours, ourName, theirs, theirName string) string {
	reports := slices.DeleteFunc(splitNUL(m.messages), func(field string) bool {
		return !strings.HasPrefix(field, "CONFLICT") && !strings.Contains(field, binaryConflict) || !strings.HasSuffix(field, "\n")
	})
	// A commit that is part of a file's name stays as it is.
	names := strings.NewReplacer("~"+ours, "~"+ours, "~"+theirs, "~"+theirs, ours, ourName, theirs, theirName)
	return fmt.Sprintf("%.*s", maxAccountRunes, names.Replace(strings.Join(reports, "")))
}
