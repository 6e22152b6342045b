package doctor

import (
	"testing"

	"github.com/openswarm/openswarm/internal/config"
)

func TestTheLimitsInForceAreDescribed(t *testing.T) {
	t.Parallel()
	got := describeLimits(config.SandboxLimits{MemoryMB: 8192, Processes: 100})
	const want = "for each task: memory 8192 MB, processes 100, disk unlimited"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
