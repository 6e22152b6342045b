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

	// title is a group's "Run …" line. Only the next line tells whether it starts
	// a step, or whether a script gave that name to a group of its own.
	title      []byte
	current    *step
	cleaningUp bool
	failed     []*step
	// likeliest stands in when no step is marked as failed, as in a log that breaks off.
	likeliest *step
}

// add takes the log's next line, and may overwrite text.
func (j *job) add(k kind, text []byte) {
	j.placeTitle(k == script || k == groupEnd || string(text) == "with:" || string(text) == "env:")
	if k == groupEnd {
		j.step().inHeader = false
		return
	}
	j.lines++
	if len(j.whole) <= maxExcerptBytes {
		j.whole = append(append(j.whole, text...), '\n')
	}
	if len(text) > maxLineBytes {
		text = cutLastWord(text[:maxLineBytes])
	}

	if k == groupStart && hasPrefix(text, "Run ") {
		j.title = append(j.title, text...)
		return
	}
	if startsCleanUp(text) {
		j.endStep()
		j.cleaningUp = true
	}
	j.step().add(j.lines, k, text)
	if k == annotatedError && hasPrefix(text, exitPrefix) {
		j.endStep()
	}
}

// placeTitle adds the waiting title, if there is one.
func (j *job) placeTitle(startsStep bool) {
	if len(j.title) == 0 {
		return
	}
	if startsStep {
		j.endStep()
		j.step().inHeader, j.cleaningUp = true, false
	}
	j.step().add(j.lines, groupStart, j.title)
	j.title = j.title[:0]
}

func (j *job) step() *step {
	if j.current == nil {
		j.current = &step{}
	}
	return j.current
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
		j.failed = append(j.failed, ended)
		if len(j.failed) > maxFailedSteps {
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
	j.placeTitle(false)
	j.endStep()
	steps := j.failed
	if len(steps) == 0 {
		steps = []*step{j.likeliest}
	}
	return strings.TrimSuffix(choose(steps, limit).render(j.lines), "\n")
}
