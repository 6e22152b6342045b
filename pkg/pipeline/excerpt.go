package pipeline

import (
	"regexp"
	"strings"
)

// The bounds on outside text: in a prompt, in a pull request, and in a reason.
const (
	maxDetailBytes  = 12 << 10
	maxSummaryBytes = 6 << 10
	maxReasonBytes  = 1500

	maxHeadlineBytes = 160
	maxLineBytes     = 500
	// The lines to keep around one that tells of a failure.
	linesBefore, linesAfter = 2, 8
	gap                     = "[…]\n"
)

var (
	colourCode  = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	failureLine = regexp.MustCompile(`FAIL|(?i:\berror\b|\bpanic|\bfailed\b)|\wError\b|Traceback|^E {2,}|^\s*not ok |[✕✗✖●]|^\S+:\d+:\d+: `)
)

// clip cuts text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return clip(strings.TrimSpace(line), maxHeadlineBytes)
}

// excerpt cuts a command's output to about limit bytes. It keeps the lines
// around the first failures, which are often far from the end, and the end.
func excerpt(output string, limit int) string {
	output = strings.TrimSpace(colourCode.ReplaceAllString(output, ""))
	if len(output) <= limit {
		return output
	}
	lines := strings.Split(output, "\n")
	kept := make([]bool, len(lines))
	room := limit
	keep := func(i int) {
		if lines[i] = clip(lines[i], maxLineBytes); !kept[i] {
			kept[i], room = true, room-len(lines[i])-len(gap)
		}
	}
	for i := 0; i < len(lines) && room > limit/3; i++ {
		if failureLine.MatchString(lines[i]) {
			for near := max(i-linesBefore, 0); near <= min(i+linesAfter, len(lines)-1) && room > limit/3; near++ {
				keep(near)
			}
		}
	}
	for i := len(lines) - 1; i >= 0 && room > 0; i-- {
		keep(i)
	}

	var text strings.Builder
	for i, line := range lines {
		if kept[i] {
			text.WriteString(line + "\n")
		} else if i == 0 || kept[i-1] {
			text.WriteString(gap)
		}
	}
	return strings.TrimSpace(text.String())
}
