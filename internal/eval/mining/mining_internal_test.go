package mining

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/eval"
)

func TestACaseNeedsTheSameFailuresToGoInBothRounds(t *testing.T) {
	t.Parallel()
	// Each has what fails before and after the fix, in one round and then in the other.
	for runs, want := range map[string]string{
		"a b|b|b a|b": "<nil> [a] [b]", "|": "pass without the fix", "a|a": "also fails with it: a",
		"a|||": "flaky", "a||a|a": "flaky", "a||a b|": "flaky",
	} {
		results := strings.Split(runs, "|")
		var c eval.Case
		err := tryTwice(t.Context(), func(context.Context, bool) (failures []eval.Failure, err error) {
			for name := range strings.FieldsSeq(results[0]) {
				failures = append(failures, eval.Failure{Suite: "test", Test: name})
			}
			results = results[1:]
			return failures, nil
		}, &c)
		if got := fmt.Sprint(err, c.FailToPass, c.FailsAnyway); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", runs, got, want)
		}
	}
}

func TestAMergesTextIsWhatItsAuthorsWrote(t *testing.T) {
	t.Parallel()
	title, body := textOfMessages([]string{
		"Merge pull request #3 from a/b\n\nFix the answer", "Fix the answer", "Test it  \r\n\nSigned-off-by: A <a@example.com>",
	})
	if title != "Fix the answer" || body != "Test it" {
		t.Errorf("got %q and %q", title, body)
	}
}
