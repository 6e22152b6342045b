package pipeline

import (
	"strings"
	"testing"
)

func TestARedBaseShowsEachOutputOnce(t *testing.T) {
	t.Parallel()
	const (
		onBase  = "`make test` failed\nno such table: users (0.31s)"
		opening = "The base is red too, without this change: " + onBase + "\n"
		advice  = "\nMend the base or the project's recipe, or set redBase to publish."
	)
	for output, want := range map[string]string{
		"no such table: users (0.52s)": "The change fails in the same way.",
		"no such column: age":          "Stuck. In the end, `make test` failed.\nno such column: age",
		"":                             "Stuck. In the end, `make test` failed.",
	} {
		got := redBaseReason(onBase, "Stuck.", problem{Headline: "`make test` failed", Detail: output}).Text
		if got != opening+want+advice {
			t.Errorf("for the output %q, got\n%s\nwant in the middle\n%s", output, strings.TrimPrefix(got, opening), want)
		}
	}
}
