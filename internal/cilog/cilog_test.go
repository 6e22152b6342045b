package cilog_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/cilog"
)

// excerptOf also checks what holds of every excerpt.
func excerptOf(t *testing.T, log string) string {
	t.Helper()
	got, err := cilog.Excerpt(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	if len(got) > 12<<10 || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\x00") {
		t.Fatalf("want at most 12 KiB of plain UTF-8, got %d bytes: %q", len(got), got)
	}
	return got
}

func wantAll(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("want %q in:\n%s", want, got)
		}
	}
}

// The files in testdata are the output of these commands in small broken
// projects, with colour forced on and the paths changed to a runner's.
var realRuns = []struct {
	file, command string
	cause         []string
}{
	{
		"go-test", "go test ./...",
		[]string{
			"--- FAIL: TestTotal/3_items", "cart_test.go:10: total(3) = 299, want 300", "FAIL\texample.com/app/cart",
		},
	},
	{
		"go-test-parallel", "go test -v ./...",
		[]string{"--- FAIL: TestTotal/3_items", "cart_test.go:10: total(3) = 299, want 300"},
	},
	{
		"go-panic", "go test ./panics",
		[]string{"panic: assignment to entry in nil map", "app/panics/p.go:3", "app/panics/p_test.go:3"},
	},
	{"go-timeout", "go test ./hang", []string{"panic: test timed out after 1s", "hang/h_test.go:4"}},
	{"go-example", "go test ./ex", []string{"--- FAIL: Example (0.00s)\ngot:\nhelo\nwant:\nhello"}},
	{
		"go-build", "go build ./...",
		[]string{`build/b.go:2:8: "os" imported and not used`, `build/b.go:3:26: cannot use "8080"`},
	},
	{"pytest", "pytest -v", []string{
		"E       assert 100 == 190", "tests/test_prices.py:8: AssertionError",
		"E       KeyError: 'EUR'", "tests/test_prices.py:12:", "\nprices.py:5: KeyError", "2 failed, 1 passed",
	}},
	{"jest", "npm test", []string{
		"● cart › sums the items", `+   "total": 6,`, "(cart.test.js:5:31)",
		"TypeError: Cannot read properties of undefined", "(cart.test.js:1:46)", "Tests:       2 failed, 2 passed",
	}},
	{"mocha", "npx mocha", []string{"1 failing", "2 !== 3", "(m.spec.js:2:8)"}},
	{"node-test", "node --test", []string{"✖ adds", "2 !== 3", "n.js:2:8)"}},
	{
		"cargo-test", "cargo test",
		[]string{
			"panicked at src/lib.rs:7:9:", "the mean is off\n  left: 3\n right: 4",
			"test result: FAILED. 1 passed; 1 failed",
		},
	},
	{
		"rustc", "cargo build",
		[]string{
			"error[E0382]: borrow of moved value: `names`\n --> src/main.rs:4:23", "value borrowed here after move",
		},
	},
	{
		"gcc", "make",
		[]string{"point.c:4:25: error: ", "has no member named", "make: *** [Makefile:2: point.o] Error 1"},
	},
	{
		"tsc", "npx tsc --pretty",
		[]string{"server.ts:2:3 - error TS2322: Type 'string' is not assignable to type 'number'."},
	},
}

func TestRealFailuresBuriedInLongLogs(t *testing.T) {
	t.Parallel()
	long := noise(3000)
	harmless := header("make lint") + varied("old/%s.go:1:1: exported name has no comment\n", 500) + exited
	report := header("make report") + noise(200) + "no coverage file\n" + exited
	for _, run := range realRuns {
		content, err := os.ReadFile(filepath.Join("testdata", run.file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		start, output := header(run.command), string(content)
		middle := start + long + output + long + exited
		for name, log := range map[string]string{
			"first":                       jobLog(start, output, long, exited),
			"middle":                      jobLog(middle),
			"last":                        jobLog(start, long, output, exited),
			"CRLF":                        strings.ReplaceAll(jobLog(middle), "\n", "\r\n"),
			"after a harmless failure":    jobLog(harmless, middle),
			"before a step that must run": jobLog(middle, report, header("make clean"), long),
			"in the script's own group": jobLog(start, long, "##[group]Run the suite\n", long, output,
				"##[endgroup]\n", long, exited),
			"in a log that breaks off": stamped(setUp + start + long + output + long),
		} {
			t.Run(run.file+"/"+name, func(t *testing.T) {
				t.Parallel()
				got := excerptOf(t, log)
				wantAll(t, got, run.cause...)
				wantAll(t, got, "Run "+run.command+"\n", " lines omitted …]")
				for _, unwanted := range []string{stamp, "##[", "[0m", "ON_ERROR", "could not lock"} {
					if strings.Contains(got, unwanted) {
						t.Errorf("want no %q in:\n%s", unwanted, got)
					}
				}
			})
		}
	}
}

func TestCauseAmongOtherOutput(t *testing.T) {
	t.Parallel()
	quiet := varied("copying %s\n", 2000)
	for name, test := range map[string]struct {
		output string
		want   []string
	}{
		"a Go verdict long after its message": {
			"=== RUN   TestA/x\n    a_test.go:9: got 1, want 2\n" +
				varied("=== CONT  TestA/%s\n    a_test.go:5: connected\n", 5000) +
				"--- FAIL: TestA (0.10s)\n    --- FAIL: TestA/x (0.00s)\n",
			[]string{"a_test.go:9: got 1, want 2", "--- FAIL: TestA/x"},
		},
		"a Go message that ends a long test log": {
			"--- FAIL: TestA (0.10s)\n" + varied("    a_test.go:5: sent %s\n", 900) +
				"    a_test.go:9: got 1, want 2\nFAIL\n",
			[]string{"--- FAIL: TestA", "a_test.go:9: got 1, want 2"},
		},
		"a Jest location after a long diff": {
			"  ● renders\n\n" + varied("    + %s\n", 900) +
				"    > 7 | expect(page).toBe(old);\n\n      at Object.toBe (page.test.js:7:14)\n",
			[]string{"● renders", "(page.test.js:7:14)"},
		},
		"a pytest failure after a long diff": {
			varied("E       - %s\n", 2000) +
				"\ntest_a.py:3: AssertionError\n____ test_b ____\n\nE       OSError: disk full\n",
			[]string{"test_a.py:3: AssertionError", "OSError: disk full"},
		},
		"the first of a flood of errors": {
			varied("a.c:1:1: error: %s undeclared\n", 5000), []string{"error: aaaa undeclared"},
		},
		"an unknown tool, after repeated noise": {
			strings.Repeat("cannot reach the cache\n", 2000) + "deploy: permission denied for bucket\n",
			[]string{"permission denied for bucket"},
		},
		"an annotation": {
			"##[error]src/a.kt: unresolved reference\n", []string{"Error: src/a.kt: unresolved reference"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := excerptOf(t, jobLog(header("make"), quiet, test.output, quiet, "the closing line\n", exited))
			wantAll(t, got, test.want...)
			wantAll(t, got, "the closing line\nError: Process completed with exit code 1.")
		})
	}
}

func TestCauseOutlastsLaterFailedSteps(t *testing.T) {
	t.Parallel()
	later := strings.Repeat(header("upload")+noise(50)+exited, 9)
	got := excerptOf(t, jobLog(header("make"), "a.c:1:1: error: x undeclared\n", exited, later))
	wantAll(t, got, "Run make", "x undeclared", "Run upload")
}

func TestShortLogComesBackWhole(t *testing.T) {
	t.Parallel()
	wide := strings.Repeat("word ", 1500) + "end"
	for name, test := range map[string]struct{ log, want string }{
		"empty": {"", ""},
		"markers": {
			"\uFEFF" + stamped(header("make")+"[command]git gc\n##[warning]old\n##[error]bad\n"),
			"Run make\nmake\nshell: /usr/bin/bash -e {0}\nenv:\n  ON_ERROR: fail\n$ git gc\nWarning: old\nError: bad",
		},
		"blank lines":    {stamped("a\r\n\r\n  b"), "a\n\n  b"},
		"colour":         {"\x1b[1;38;5;9ma\x1b[K\x1b(B\x1b[m b\x1b[", "a b"},
		"links":          {"\x1b]8;;https://example.com\x1b\\a\x1b]8;;\x1b\\ \x1b]0;title\ab", "a b"},
		"progress":       {stamped(strings.Repeat("10%\r", 100_000) + "done\r\r\nnext\n"), "done\nnext"},
		"invalid UTF-8":  {"caf\xe9\x00 ✓", "caf\uFFFD ✓"},
		"a tool's clock": {stamp + "2026-01-02T15:04:05Z up", "2026-01-02T15:04:05Z up"},
		"a wide line":    {stamped(wide), wide},
	} {
		if got := excerptOf(t, test.log); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestCutLeavesNoPartOfACredential(t *testing.T) {
	t.Parallel()
	const credential = "key_Zm9v/YmFy+c2Vj-cmV0.dG9rZW4="
	for shift := range len(credential) + 1 {
		words := "error: " + strings.Repeat("x", shift) + " " + strings.Repeat(credential+" ", 4000)
		// The colour codes make a line that is cut as it is read, and yet is short.
		coloured := "error: " + strings.Repeat("\x1b[0m", 16_300) + words
		for _, log := range []string{words, coloured} {
			got := excerptOf(t, log)
			rest := strings.ReplaceAll(got, credential, "")
			if strings.Contains(rest, "k") || !strings.HasSuffix(got, credential+" […]") {
				t.Fatalf("want whole credentials and a mark, got %q", got)
			}
		}
	}
}

func TestReadingStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	start := strings.NewReader(stamped(header("make") + "a.c:1:1: error: x undeclared\n"))
	got, err := cilog.Excerpt(io.MultiReader(start, &endless{text: strings.Repeat("x", 1<<16)}))
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, got, "x undeclared\n[…]\n", "longer than 1 GiB")
}

func TestReadErrorIsReturned(t *testing.T) {
	t.Parallel()
	_, err := cilog.Excerpt(io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

// Whatever the log, the lines shown and the lines said to be omitted add up to it.
func FuzzExcerpt(f *testing.F) {
	f.Add(header("make")+exited, uint8(200))
	f.Add("--- FAIL: T\n\n=== RUN x\n\x1b]\xff\r● a\n> 1 |\n"+noise(len(chatter)), uint8(90))
	f.Add("##[group]Run "+strings.Repeat("é ", 400)+"\n", uint8(30))
	gap := regexp.MustCompile(`^\[… (\d+) lines? omitted …\]$`)
	f.Fuzz(func(t *testing.T, piece string, times uint8) {
		log := "start\n" + strings.Repeat(piece, int(times)) + "\nend\n"
		got := excerptOf(t, log)
		if strings.Contains(piece, "omitted") {
			return
		}
		lines := 0
		for line := range strings.SplitSeq(got, "\n") {
			n := 1
			if match := gap.FindStringSubmatch(line); match != nil {
				n, _ = strconv.Atoi(match[1]) // the pattern admits only digits
			}
			lines += n
		}
		if most := strings.Count(log, "\n"); lines > most || lines < most-strings.Count(log, "##[endgroup]") {
			t.Errorf("%d of %d lines are accounted for in:\n%s", lines, most, got)
		}
	})
}
