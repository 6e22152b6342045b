package pipeline

import (
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
)

// The bounds on outside text: in a prompt, in a pull request, and in a reason.
const (
	maxDetailBytes  = 12 << 10
	maxSummaryBytes = 6 << 10
	maxReasonBytes  = 1500

	maxHeadlineBytes = 160
)

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return flow.Clip(strings.TrimSpace(line), maxHeadlineBytes)
}
