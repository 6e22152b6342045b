package proc_test

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/openswarm/openswarm/internal/proc"
)

func TestShrinkLetsGoOfTheProgramsPagesAndItStillRuns(t *testing.T) {
	mapped := func() int {
		status, _ := os.ReadFile("/proc/self/status")
		kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`RssFile:\s*(\d+)`).FindSubmatch(status)[1]))
		if err != nil {
			t.Fatal(err)
		}
		return kibibytes
	}
	before := mapped()
	proc.Shrink()
	if mapped() >= before {
		t.Errorf("%d KiB of files are resident, and %d were before", mapped(), before)
	}
}
