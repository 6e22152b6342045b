package eval_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/eval"
)

const oneCase = "cases:\n- id: a # mine\n  title: Fix it\n  base: 0123456\n  fix: 1234e56\n  testFiles: [a_test.go]\n"

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cases.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestACaseIsAddedToAFileAsAPersonSavedIt(t *testing.T) {
	t.Parallel()
	added := eval.Case{
		ID: "1234567890", Title: "yes: # no", Body: "One\n\n\tTwo ✓", TextFrom: eval.FromIssue, Base: "abcdef0", Fix: "0000001",
		TestFiles: []string{"b test.go"},
	}
	want := []eval.Case{{ID: "a", Title: "Fix it", Base: "0123456", Fix: "1234e56", TestFiles: []string{"a_test.go"}}, added}
	for _, text := range []string{oneCase, "\ufeff" + strings.ReplaceAll(oneCase, "\n", "\r\n"), strings.TrimSpace(oneCase)} {
		path := fileWith(t, text)
		if err := eval.AppendCase(path, added); err != nil {
			t.Fatal(err)
		}
		got, err := eval.ReadCases(path)
		if saved, _ := os.ReadFile(path); err != nil || !reflect.DeepEqual(got, want) || !strings.Contains(string(saved), "# mine") {
			t.Errorf("got %+v, %v from:\n%s", got, err, saved)
		}
	}
}

func TestAFaultInAFileOfCasesIsNamedWithItsLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		oneCase + "  skp: true\n":                         "line 7: skp: unknown key; did you mean skip",
		oneCase + strings.TrimPrefix(oneCase, "cases:\n"): "line 7: an earlier case has the id a",
		strings.Replace(oneCase, "0123456", "--all", 1):   "want the id of a commit",
		strings.Replace(oneCase, "a_test.go", "", 1):      "a has no hidden tests",
		"\n{\"instance_id\": \"a\"}":                      "line 2: want instance_id, base_commit",
		"{\n\"instance_id\": \"a\"}":                      "line 1: want one whole JSON object on each line",
	} {
		if _, err := eval.ReadCases(fileWith(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
