package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

const (
	// minIDLength is the length of an object's name in SHA-1. It is longer in SHA-256.
	minIDLength = 40
	// renameLimit bounds the files of one commit that git compares, each with each, to find edited renames.
	renameLimit = 200
)

// Walk selects among a commit and its ancestors.
type Walk struct {
	// Tip is the full name of the commit.
	Tip string
	// Skip passes over so many of the newest, and Limit bounds the rest.
	Skip, Limit int
	// Since, unless it is zero, leaves out what was committed earlier.
	Since time.Time
}

// LoggedCommit is a commit with what it changed in its only parent.
type LoggedCommit struct {
	ID, Parent string
	Message    string
	Changes    []PathChange
}

// PathChange is a changed file. Old is empty if it was added, and New if it was deleted.
type PathChange struct {
	Old, New string
	// OnlyMoved says that the file was renamed, and its content kept.
	OnlyMoved bool
}

// Ancestors returns the commits of a walk that have exactly one parent, newest first. That leaves out merges, first
// commits and the oldest commits of a shallow clone, none of which shows one change of its own. No ref is read.
func (s ObjectReader) Ancestors(ctx context.Context, walk Walk) ([]string, error) {
	if !IsObjectName(walk.Tip) {
		return nil, fmt.Errorf("%q is not the full name of a commit", walk.Tip)
	}
	args := []string{
		"rev-list", "--min-parents=1", "--max-parents=1",
		"--skip=" + strconv.Itoa(walk.Skip), "--max-count=" + strconv.Itoa(walk.Limit),
	}
	if walk.Since.Unix() > 0 {
		args = append(args, "--max-age="+strconv.FormatInt(walk.Since.Unix(), 10))
	}
	listing, err := s.runner.Run(ctx, OnObjects(s.gitDir, append(args, walk.Tip, "--")...))
	return strings.Fields(listing), err
}

// IsObjectName reports whether text is the full name of an object.
func IsObjectName(text string) bool {
	return len(text) >= minIDLength && strings.Trim(text, "0123456789abcdef") == ""
}

// IsShallow reports whether the repository lacks the parents of some commits.
func (s ObjectReader) IsShallow(ctx context.Context) (bool, error) {
	answer, err := s.runner.Run(ctx, OnObjects(s.gitDir, "rev-parse", "--is-shallow-repository"))
	return answer == "true", err
}

// TreeOf returns the full name of a commit's tree.
func (s ObjectReader) TreeOf(ctx context.Context, commit string) (string, error) {
	return s.runner.Run(ctx, OnObjects(s.gitDir, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}"))
}

// ReadCommits hands use each of the commits that [ObjectReader.Ancestors] has named, in turn.
// Where a partial clone lacks the blobs to compare, a file that was renamed and edited counts as deleted and added.
func (s ObjectReader) ReadCommits(ctx context.Context, ids []string, use func(LoggedCommit)) error {
	count := func(commit LoggedCommit) {
		ids = ids[1:]
		use(commit)
	}
	err := s.diffCommits(ctx, ids, "--find-renames", count)
	if _, failed := errors.AsType[*Error](err); failed {
		return s.diffCommits(ctx, ids, "--find-renames=100%", count)
	}
	return err
}

// diffCommits holds only one commit in memory. It uses plumbing, which the repository's settings for `log` do not alter.
func (s ObjectReader) diffCommits(ctx context.Context, ids []string, renames string, use func(LoggedCommit)) error {
	if len(ids) == 0 {
		return nil
	}
	output, input := io.Pipe()
	in := OnObjects(s.gitDir, "diff-tree", "--stdin", "--always", "-r", "-z", "--name-status",
		renames, "-l"+strconv.Itoa(renameLimit), "--encoding=UTF-8", "--format=%H %P%n%B")
	in.Stdin, in.Stdout = strings.Join(ids, "\n")+"\n", input
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, err := s.runner.Run(ctx, in)
		input.CloseWithError(err)
	}()
	defer func() {
		_ = output.Close() // it never fails, and stops a git that has more to say
		<-exited
	}()
	return parseCommits(bufio.NewReader(output), use)
}

// parseCommits reads fields that end in NUL: a commit's heading, and then a status and the paths for each file.
// A commit that an error cuts short is not handed on.
func parseCommits(fields *bufio.Reader, use func(LoggedCommit)) error {
	var commit LoggedCommit
	finish := func() {
		if commit.ID != "" {
			use(commit)
		}
	}
	for {
		field, err := readField(fields)
		if errors.Is(err, io.EOF) {
			finish()
			return nil
		} else if err != nil {
			return err
		}
		field = strings.TrimPrefix(field, "\n")
		if len(field) < minIDLength {
			change, err := readChange(fields, field)
			if err != nil {
				return err
			}
			commit.Changes = append(commit.Changes, change)
			continue
		}
		finish()
		names, message, _ := strings.Cut(field, "\n")
		id, parent, _ := strings.Cut(names, " ")
		commit = LoggedCommit{ID: id, Parent: parent, Message: message}
	}
}

func readChange(fields *bufio.Reader, status string) (PathChange, error) {
	path, err := readField(fields)
	switch {
	case err != nil:
		return PathChange{}, err
	case status == "A":
		return PathChange{New: path}, nil
	case status == "D":
		return PathChange{Old: path}, nil
	case strings.HasPrefix(status, "R"):
		renamed, err := readField(fields)
		return PathChange{Old: path, New: renamed, OnlyMoved: status == "R100"}, err
	}
	return PathChange{Old: path, New: path}, nil
}

func readField(fields *bufio.Reader) (string, error) {
	field, err := fields.ReadString(0)
	return strings.TrimSuffix(field, "\x00"), err
}
