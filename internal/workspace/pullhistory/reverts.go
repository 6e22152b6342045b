package pullhistory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// clockSkew allows for commits whose dates lag behind the code host's.
const clockSkew = 24 * time.Hour

var (
	revertsCommit = lazyregexp.New(`(?i)\bthis reverts commit\s+([0-9a-f]{7,40})\b`)
	// revertsPull matches what GitHub's button writes: the line in the body, and the subject for a squashed merge.
	revertsPull = lazyregexp.New(`(?m)^Reverts ([\w.-]+/[\w.-]+)?#(\d+)\s*$|\ARevert "[^"\n]*\(#(\d+)\)"`)
)

// Merge is a pull request that was merged.
type Merge struct {
	// Repository ends in owner/name.
	Repository string
	Number     int
	// Commit is what the merge put on the base, and Published the head of the pull request's original work.
	Commit, Published string
	// Until is the last moment at which a revert counts.
	Until time.Time
}

// Log has the recent commits of a branch. No commit comes before one that builds on it.
type Log []loggedCommit

type loggedCommit struct {
	id, message string
	at          time.Time
	// changes are against the first parent.
	changes []change
}

// change is a file's path, with its mode and object before and after.
type change struct {
	path, before, after string
}

// Log fetches a branch, and returns its commits since the given time. If the branch is gone, as that of a stack is once
// it has been merged, the project's base branch stands in.
func (r Reader) Log(ctx context.Context, branch string, since time.Time) (Log, error) {
	unlock, err := r.Mirror.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	tip, err := r.Mirror.FetchRef(ctx, r.Start.Origin(), "refs/heads/"+branch)
	if err != nil {
		tip, err = r.fetchStandIn(ctx, branch, err)
	}
	if err != nil {
		return nil, err
	}
	output, err := r.Git.Run(ctx, git.OnObjects(r.Mirror.Dir, "log", "--date-order", "--format=%x00%H %ct%n%B%x00",
		"--raw", "--no-abbrev", "--no-renames", "--diff-merges=first-parent",
		fmt.Sprintf("--max-age=%d", since.Add(-clockSkew).Unix()), tip))
	return parseLog(output), err
}

// fetchStandIn fetches the project's base branch if the given one is gone, and else returns the error of fetching that.
func (r Reader) fetchStandIn(ctx context.Context, branch string, fetchErr error) (tip string, err error) {
	wanted := r.Start
	wanted.Branch = branch
	_, err = mirror.FindBranch(ctx, r.Git, r.Mirror.Dir, wanted)
	if _, isGone := errors.AsType[*git.RefusedError](err); !isGone {
		return "", fetchErr
	}
	base, err := mirror.FindBranch(ctx, r.Git, r.Mirror.Dir, r.Start)
	if err != nil {
		return "", err
	}
	return r.Mirror.FetchRef(ctx, r.Start.Origin(), "refs/heads/"+base)
}

func parseLog(output string) (log Log) {
	parts := strings.Split(output, "\x00")
	for i := 1; i+1 < len(parts); i += 2 {
		header, message, _ := strings.Cut(parts[i], "\n")
		id, seconds, _ := strings.Cut(header, " ")
		unix, _ := strconv.ParseInt(seconds, 10, 64) // a commit without a date counts as old
		commit := loggedCommit{id: id, message: message, at: time.Unix(unix, 0)}
		for line := range strings.Lines(parts[i+1]) {
			entry, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			if fields := strings.Fields(strings.TrimPrefix(entry, ":")); len(fields) == 5 {
				commit.changes = append(commit.changes, change{path, fields[0] + fields[2], fields[1] + fields[3]})
			}
		}
		log = append(log, commit)
	}
	return log
}

// RevertOf returns the first commit that undid a merge in time, or "". Such a commit says so in its message,
// or puts every file of the merge back as it was.
func (l Log) RevertOf(merge Merge) string {
	later, merged := l, []change(nil)
	if at := slices.IndexFunc(l, func(c loggedCommit) bool { return c.id == merge.Commit }); at >= 0 {
		later, merged = l[:at], l[at].changes
	}
	for _, commit := range slices.Backward(later) {
		if !commit.at.After(merge.Until) && (commit.saysItReverts(merge) || commit.undoes(merged)) {
			return commit.id
		}
	}
	return ""
}

func (c loggedCommit) saysItReverts(merge Merge) bool {
	for _, match := range revertsCommit().FindAllStringSubmatch(c.message, -1) {
		if strings.HasPrefix(merge.Commit, match[1]) || strings.HasPrefix(merge.Published, match[1]) {
			return true
		}
	}
	for _, match := range revertsPull().FindAllStringSubmatch(c.message, -1) {
		isHere := strings.HasSuffix(strings.ToLower(merge.Repository), strings.ToLower(match[1]))
		if isHere && match[2]+match[3] == strconv.Itoa(merge.Number) {
			return true
		}
	}
	return false
}

func (c loggedCommit) undoes(changes []change) bool {
	isKept := func(made change) bool { return !slices.Contains(c.changes, change{made.path, made.after, made.before}) }
	return len(changes) > 0 && !slices.ContainsFunc(changes, isKept)
}
