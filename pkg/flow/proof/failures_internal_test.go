package proof

import (
	"strings"
	"testing"
)

func TestWhatFailedWithoutTheFix(t *testing.T) {
	t.Parallel()
	tests := []string{"TestSum", "test_sum", "test_plus", "adds up (all)", "sums", "2 × 3"}
	const (
		testsPatch = "+++ b/test_a.py\n+    assert calc.plus(Total, start=1).strip()\n"
		fixPatch   = "--- a/calc.py\n+++ b/calc.py\n+import os\n+class Total:\n+def plus(start):\n-    x.strip()\n+    str(x).strip()\n"
		lacks      = "lacks code"
	)
	for output, want := range map[string]string{
		"--- FAIL: TestSum (0.00s)":                             "TestSum",
		"    --- FAIL: TestSum/negative (0.00s)":                "TestSum",
		"--- FAIL: TestSummary (0.00s)\n--- PASS: TestSum":      "",
		"FAILED tests/test_a.py::test_sum[1-2] - assert 1 == 2": "test_sum",
		"FAIL: test_sum (tests.Sums.test_sum)":                  "test_sum",
		"FAILED tests/test_sum.py::test_other - assert 0":       "",
		"a.py::test_sum XFAIL":                                  "",
		"  ● Calculator › adds up (all)":                        "adds up (all)",
		"not ok 1 - adds up (all)":                              "adds up (all)",
		"ok 1 - 2 × 3":                                          "",
		"test calc::sums ... FAILED":                            "sums",
		"CalcTest > sums() FAILED":                              "sums",

		"FAILED a.py::test_sum - ImportError: cannot import":                            lacks,
		"a.py::test_sum FAILED\n___ test_sum ___\nE   ImportError: cannot import":       lacks,
		"FAILED a.py::test_sum - AttributeError: 'Calc' object has no attribute 'plus'": lacks,
		"FAILED a.py::test_sum - TypeError: got an unexpected keyword argument 'start'": lacks,
		"not ok 1 - sums\n  error: 'calc.plus is not a function'":                       lacks,
		"● sums\n  TypeError: (0 , _calc.plus) is not a function":                       lacks,
		"  1) sums\n  NameError: uninitialized constant Calc::Total":                    lacks,
		"  1) sums\n  undefined method `plus' for Calc":                                 lacks,
		"tests/a.sh: 1: plus: not found":                                                lacks,
		"t.c:(.text+0xa): undefined reference to `plus'":                                lacks,
		"CalcTest.java:3: error: cannot find symbol":                                    lacks,

		"--- FAIL: TestSum (0.00s)\nFAIL\texample.com/other [build failed]":                  "TestSum",
		"FAILED a.py::test_sum - assert 0\nFAILED a.py::test_plus - has no attribute 'plus'": "test_sum",
		"FAILED a.py::test_sum - NameError: name 'os' is not defined":                        "test_sum",
		"FAILED a.py::test_sum - AttributeError: 'int' object has no attribute 'strip'":      "test_sum",
		"FAILED a.py::test_sum - AttributeError: 'NoneType' object has no attribute 'plus'":  "test_sum",
	} {
		withoutFix := trial{output: output, testsPatch: testsPatch, fixPatch: fixPatch}
		got := strings.Join(withoutFix.failedAmong(tests), ", ")
		if got == "" && withoutFix.lacksCode() {
			got = lacks
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
