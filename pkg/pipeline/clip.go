package pipeline

import (
	"strings"
)

// The bounds on outside text: in a prompt, in a pull request, and in a reason.
const (
	maxDetailBytes  = 12 << 10
	maxSummaryBytes = 6 << 10
	maxReasonBytes  = 1500

	maxHeadlineBytes = 160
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
