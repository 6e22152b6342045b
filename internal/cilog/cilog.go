// Package cilog cuts the log of a failed GitHub Actions job down to the part that tells why it failed.
package cilog

import (
	"fmt"
	"io"
)

const (
	maxExcerptBytes = 12 << 10
	maxLogBytes     = 1 << 30

	unreadNote = "[… the log is longer than 1 GiB, and the rest was not read …]"
)

// Excerpt returns at most 12 KiB of a job's log, as valid UTF-8 without timestamps or terminal codes.
// A log that fits comes back whole. From a longer log it keeps the command,
// the first failures and the closing lines of the steps that failed, and marks the gaps.
// A line is only ever cut between words, so that a redactor still recognises every credential that is left.
//
// Memory does not grow with the log. Reading stops after 1 GiB, and the excerpt then says so.
// Excerpt fails only if reading does.
func Excerpt(log io.Reader) (string, error) {
	var (
		lines = newScanner(log)
		j     job
	)
	for lines.scan() {
		j.add(lines.kind, lines.text)
	}
	if lines.err != nil {
		return "", fmt.Errorf("read the job's log: %w", lines.err)
	}
	if lines.overLimit() {
		return j.excerpt(maxExcerptBytes-len(unreadNote)-1) + "\n" + unreadNote, nil
	}
	return j.excerpt(maxExcerptBytes), nil
}
