package web

import (
	"strconv"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// A page names every file of a diff, but shows only so much of all their lines, and of each one's.
// `openswarm diff` has the rest.
const maxDiffBytes, maxFileDiffBytes = 256 << 10, 64 << 10

var hunkStart = lazyregexp.New(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

type fileDiff struct {
	Name           string
	Added, Removed int
	Lines          []diffLine
	// Cut says that some of its lines are left out.
	Cut bool
	// BeforeGap says that the patch itself lacks the rest of the file, and any number of files after it.
	BeforeGap bool
}

type diffLine struct {
	// Kind is added, removed, same or remark.
	Kind string
	// Old and New are line numbers, or 0.
	Old, New int
	Text     string
}

// parseDiff reads git's patch, in which a line may stand for a middle that was left out.
func parseDiff(patch string) (diffs []fileDiff) {
	var old, now, shownOfAll, shownOfFile int
	inHunk := false
	for line := range strings.Lines(strings.ToValidUTF8(patch, "\uFFFD")) {
		line = strings.TrimRight(line, "\r\n")
		if names, starts := strings.CutPrefix(line, "diff --git "); starts || len(diffs) == 0 {
			diffs, inHunk, shownOfFile = append(diffs, fileDiff{Name: strings.Clone(newName(names))}), false, 0
			continue
		}
		file := &diffs[len(diffs)-1]
		// What follows the gap belongs to an unknown file, until the next one starts.
		file.BeforeGap = file.BeforeGap || strings.HasPrefix(line, "[…")
		if file.BeforeGap {
			continue
		}
		shown := diffLine{Kind: "remark"}
		switch hunk := hunkStart().FindStringSubmatch(line); {
		case hunk != nil:
			old, _ = strconv.Atoi(hunk[1]) // the pattern admits only digits
			now, _ = strconv.Atoi(hunk[2])
			inHunk = true
		case !inHunk &&
			(strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case strings.HasPrefix(line, "+"):
			shown.Kind, shown.New, now, file.Added = "added", now, now+1, file.Added+1
		case strings.HasPrefix(line, "-"):
			shown.Kind, shown.Old, old, file.Removed = "removed", old, old+1, file.Removed+1
		case strings.HasPrefix(line, " "):
			shown.Kind, shown.Old, shown.New, old, now = "same", old, now, old+1, now+1
		}
		file.Cut = file.Cut || shownOfFile+len(line) > maxFileDiffBytes || shownOfAll+len(line) > maxDiffBytes
		if !file.Cut {
			shown.Text = strings.Clone(line) // so that the whole patch is not kept
			file.Lines, shownOfFile, shownOfAll = append(file.Lines, shown), shownOfFile+len(line), shownOfAll+len(line)
		}
	}
	return diffs
}

// newName takes the second of `a/NAME b/NAME`, either of which git may have quoted.
func newName(names string) string {
	if at := strings.LastIndex(names, ` "b/`); at >= 0 {
		if name, err := strconv.Unquote(names[at+1:]); err == nil {
			return strings.TrimPrefix(name, "b/")
		}
	}
	if half := len(names) / 2; half > 2 && names[2:half] == names[half+3:] {
		return names[2:half]
	}
	_, name, _ := strings.Cut(names, " b/")
	return name
}

// lastDiff spares git a call each time that a page with a diff is brought up to date.
type lastDiff struct {
	mu    sync.Mutex
	key   string
	diffs []fileDiff
}

func (l *lastDiff) of(key string, patch func() (string, error)) ([]fileDiff, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.key != key {
		text, err := patch()
		if err != nil {
			return nil, err
		}
		l.key, l.diffs = key, parseDiff(text)
	}
	return l.diffs, nil
}
