package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestMeterReportsEachChangeOfUsageUntilItStops(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		site := harness.Site{StateDir: t.TempDir()}
		record := func(lines string) {
			if err := os.WriteFile(filepath.Join(site.StateDir, "record.jsonl"), []byte(lines), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var soFar agent.Result
		var reported []int64
		follower := site.Follow("*.jsonl", func([]byte) { soFar.Usage.OutputTokens++ })
		record("an earlier call's\n")
		follower.Skip()

		stop := follower.Meter(&soFar, func(result agent.Result) { reported = append(reported, result.Usage.OutputTokens) })
		record("an earlier call's\none\ntwo\n")
		time.Sleep(time.Minute + time.Millisecond) // on the fake clock, and between two polls
		record("an earlier call's\none\ntwo\nthree\n")
		stop()

		if want := []int64{2, 3}; !slices.Equal(reported, want) {
			t.Errorf("reported %v tokens, want %v", reported, want)
		}
	})
}
