package cilog_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/cilog"
)

func TestCauseFarFromBothEnds(t *testing.T) {
	t.Parallel()
	noise := strings.Repeat("2026-01-02T15:04:05.0000000Z ok  \tapp/errors\t0.1s\n", 5000)
	got, err := cilog.Excerpt(strings.NewReader(noise + "--- FAIL: TestA (0.00s)\n    a_test.go:3: \x1b[31mwrong\x1b[0m\n" + noise))
	if err != nil || !strings.Contains(got, "a_test.go:3: wrong\n") {
		t.Errorf("got %q, %v", got, err)
	}
}
