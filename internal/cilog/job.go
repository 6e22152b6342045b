package cilog

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxLineBytes = 600
	// A log does not say which of its failed steps failed the job: earlier ones may
	// have had continue-on-error, and later ones `if: always()`. So several are shown.
	maxFailedSteps = 4

	exitPrefix = "Error: Process completed with exit code"
)

// A line is a cleaned line of the log. The first has the number 1.
type line struct {
	number int
	text   string
}

// A job divides a log into steps, and holds those that an excerpt may show.
type job struct {
	lines int
	whole []byte // the log, until it is longer than an excerpt

	current    *step
	cleaningUp bool
	failed     []*step
	// likeliest stands in when no step is marked as failed, as in a log that breaks off.
	likeliest *step
}

// add takes the log's next line, and may overwrite text.
func (j *job) add(k kind, text []byte) {
	if k == groupEnd {
		if j.current != nil {
			j.current.inHeader = false
		}
		return
	}
	j.lines++
	if len(j.whole) <= maxExcerptBytes {
		j.whole = append(append(j.whole, text...), '\n')
	}
	if len(text) > maxLineBytes {
		text = cutLastWord(text[:maxLineBytes])
	}

	runs := k == groupStart && hasPrefix(text, "Run ")
	cleansUp := startsCleanUp(text)
	if runs || cleansUp {
		j.endStep()
		j.cleaningUp = cleansUp
	}
	if j.current == nil {
		j.current = &step{inHeader: runs}
	}
	j.current.add(j.lines, k, text)
	if k == annotatedError && hasPrefix(text, exitPrefix) {
		j.endStep()
	}
}

func startsCleanUp(text []byte) bool {
	return string(text) == "Post job cleanup." || string(text) == "Cleaning up orphan processes" ||
		hasPrefix(text, "Print service container logs: ")
}

func (j *job) endStep() {
	ended := j.current
	j.current = nil
	switch {
	case ended == nil:
	case ended.failed:
		if j.failed = append(j.failed, ended); len(j.failed) > maxFailedSteps {
			j.dropFailedStep()
		}
	case j.likeliest == nil, !j.cleaningUp && (ended.hasCause() || !j.likeliest.hasCause()):
		j.likeliest = ended
	}
}

// dropFailedStep forgets the earliest step that shows no cause, or else the earliest of all. It spares the last.
func (j *job) dropFailedStep() {
	i := max(slices.IndexFunc(j.failed[:len(j.failed)-1], func(s *step) bool { return !s.hasCause() }), 0)
	j.failed = slices.Delete(j.failed, i, i+1)
}

// excerpt ends the job.
func (j *job) excerpt(limit int) string {
	if len(j.whole) <= limit {
		return string(bytes.Trim(j.whole, "\n"))
	}
	j.endStep()
	steps := j.failed
	if len(steps) == 0 {
		steps = []*step{j.likeliest}
	}
	return strings.TrimSuffix(choose(steps, limit).render(j.lines), "\n")
}
