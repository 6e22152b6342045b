package testreport_test

import (
	"os"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/testreport"
)

// The files in testdata are what the real runners printed for one small project each.
func TestFailuresAreReadByName(t *testing.T) {
	t.Parallel()
	const (
		goTests   = "example.com/app/calc.TestSum=TestSum; example.com/app/calc.TestTable/empty_cart=TestTable"
		jestTests = "./calc.test.js › sum=sum; ./calc.test.js › cart › is empty=is empty; " +
			"./calc.test.js › cart › is full=is full"
		viteTests = "calc.test.js > sum=sum; calc.test.js > cart > is empty=is empty; " +
			"calc.test.js > cart > is full=is full"
	)
	for file, want := range map[string]struct {
		tests, firstOutput, trouble string
		complete                    bool
	}{
		"go":         {tests: goTests, firstOutput: "got 3, want 4", complete: true},
		"go-verbose": {tests: goTests, firstOutput: "got 3, want 4", complete: true},
		"go-unbuilt": {tests: goTests, trouble: "undefined: missing"},
		"go-panic":   {tests: "example.com/app/crash.TestFirst=TestFirst", trouble: "panic: boom"},
		"pytest": {
			tests: "test_calc.py::test_query=test_query; test_calc.py::test_sum=test_sum; " +
				"test_calc.py::TestCart::test_item[a - b]=test_item",
			firstOutput: "OSError: no database", complete: true,
		},
		"pytest-quiet": {
			tests: "test_query=test_query; test_sum=test_sum; TestCart.test_item[a - b]=test_item", complete: true,
		},
		"pytest-stopped":  {tests: "test_calc.py::test_sum=test_sum", firstOutput: "assert 3 == 4"},
		"jest":            {tests: jestTests, firstOutput: "Received: 3", complete: true},
		"jest-unloaded":   {tests: jestTests, trouble: "Cannot find module './gone'"},
		"vitest":          {tests: viteTests, firstOutput: "expected 3 to be 4", complete: true},
		"vitest-unloaded": {tests: viteTests, trouble: "Cannot find module './gone'"},
		"cargo": {
			tests:       "app: tests::sums=sums; shop: cart=cart; app: src/lib.rs - sum=src/lib.rs - sum",
			firstOutput: "left: 3", complete: true,
		},
		"cargo-stopped": {tests: "app: tests::sums=sums"},
	} {
		output, err := os.ReadFile("testdata/" + file + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		report := testreport.Read("", string(output), 1)
		var tests []string
		for _, test := range report.Failed {
			tests = append(tests, test.Name+"="+test.Declared)
			if strings.Contains(test.Output, "not today") {
				t.Errorf("%s: the output of %s tells of a skipped test:\n%s", file, test.Name, test.Output)
			}
		}
		if got := strings.Join(tests, "; "); got != want.tests || report.Complete != want.complete {
			t.Errorf("%s: got %q, complete: %t\nwant %q, complete: %t", file, got, report.Complete, want.tests,
				want.complete)
			continue
		}
		if !strings.Contains(report.Failed[0].Output, want.firstOutput) ||
			!strings.Contains(report.Trouble, want.trouble) {
			t.Errorf("%s: got the output %q and the trouble %q", file, report.Failed[0].Output, report.Trouble)
		}
		if testreport.Read("", string(output), -1).Complete {
			t.Errorf("%s: a run that was killed counts as complete", file)
		}
	}
}

func TestWhyNoTestRan(t *testing.T) {
	t.Parallel()
	recorded := func(name string) string {
		output, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		return string(output)
	}
	for output, want := range map[string]string{
		recorded("pytest-none"):                                                "no tests",
		recorded("pytest-missing"):                                             "cannot run",
		"sh: 1: vitest: not found":                                             "cannot run",
		"Error: Cannot find module 'chai'\n":                                   "cannot run",
		"a.go:3:8: no required module provides package example.com/x":          "cannot run",
		"npm error code ENOTFOUND":                                             "unreachable",
		"npm ERR! code E503":                                                   "unreachable",
		`go: x@v1: Get "https://proxy.example/x/@v/v1.mod": dial tcp: timeout`: "unreachable",

		"npm error code E404":                                       "",
		"Error: Cannot find module './dist/index.js'":               "",
		"12 passing\nError: Cannot find module 'chai'":              "",
		"Error: connect ECONNREFUSED 127.0.0.1:5432":                "",
		"120 passing\n1 failing\ngetaddrinfo ENOTFOUND api.example": "",
		"..E\n======================\nNo module named 'jsno'":       "",
		"EE\n======================\nNo module named 'django'":      "cannot run",
		"expected 404: not found":                                   "",
	} {
		report, got := testreport.Read("", output, 1), ""
		switch {
		case report.NoTests:
			got = "no tests"
		case report.Unreachable:
			got = "unreachable"
		case report.CannotRun:
			got = "cannot run"
		}
		if got != want {
			t.Errorf("got %q, want %q for:\n%s", got, want, output)
		}
	}
}

func TestARunIsIncompleteIfItsFailureCanHaveKeptMoreFromRunning(t *testing.T) {
	t.Parallel()
	const failure = "--- FAIL: TestOld (0.00s)\nFAIL\nFAIL\tapp\t0.01s\n"
	for _, c := range []struct {
		command, output string
		complete        bool
	}{
		{"go test ./...\n", failure, true},
		{"go generate ./... && go test ./...", failure, true},
		{"npm test", "> app@1 test\n> tsc && jest\n" + failure, true},
		{"go test ./... && sh second.sh", failure, false},
		{"pytest\n./second.sh", failure, false},
		{"go test -failfast ./...", failure, false},
		{"npm test", "> app@1 test\n> jest && tsc\n" + failure, false},
		{"make test", failure + "make: *** [Makefile:2: test] Error 1\n", false},
	} {
		if got := testreport.Read(c.command, c.output, 1).Complete; got != c.complete {
			t.Errorf("%q with the output %q: complete is %t", c.command, c.output, got)
		}
	}
}
