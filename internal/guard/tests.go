package guard

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard/testfile"
)

// maxNamedTests bounds the tests that one finding names.
const maxNamedTests = 5

// testCode returns the file's content if tests in it would be run. Rust has them in any file.
func (f File) testCode() []byte {
	if testfile.Is(f.Path) || path.Ext(f.Path) == ".rs" {
		return f.Content
	}
	return nil
}

// lostTests are the tests that one file no longer has. They may turn up in another.
type lostTests struct {
	path  string
	names []string
}

func (c *checker) checkTests(change Change) {
	for _, name := range slices.Compact([]string{change.Old.Path, change.New.Path}) {
		if testfile.Is(name) || testfile.IsData(name) {
			c.report.TestFiles = append(c.report.TestFiles, name)
			if name != change.New.Path {
				c.report.GoneTestFiles = append(c.report.GoneTestFiles, name)
			}
		}
	}
	before, after := change.Old.testCode(), change.New.testCode()
	if before == nil && after == nil {
		return
	}
	c.report.EditedTests = append(c.report.EditedTests, testfile.Edited(before, after)...)
	added := testfile.CountSkips(after) - testfile.CountSkips(before)
	if added > 0 {
		c.note(change.New.Path, "skips tests in %s", count(added, "new place"))
	}

	gained := map[string]int{}
	for _, name := range testfile.Declared(after) {
		gained[name]++
	}
	had, lost := testfile.Declared(before), lostTests{path: cmp.Or(change.Old.Path, change.New.Path)}
	old, now := change.Old.Path, change.New.Path
	losesTestName := testfile.HasTestName(old) && !testfile.HasTestName(now)
	switch {
	case now == "" && testfile.Is(old) && len(had) == 0:
		c.note(old, "belongs to the tests, and was deleted")
	case now != "" && testfile.Is(old) && (!testfile.Is(now) || losesTestName):
		c.note(old, "was renamed to %q, where the tests may not find it", now)
		return
	}
	for _, name := range had {
		gained[name]--
		if gained[name] < 0 {
			lost.names = append(lost.names, name)
		}
	}
	c.lost = append(c.lost, lost)
	for name, times := range gained {
		c.declared[name] += max(times, 0)
	}
}

// tallyTests finds the lost and the new tests. It passes over those that have only moved to another file.
func (c *checker) tallyTests() {
	for _, lost := range c.lost {
		var gone []string
		for _, name := range lost.names {
			c.declared[name]--
			if c.declared[name] < 0 {
				gone = append(gone, fmt.Sprintf("%.80q", name))
			}
		}
		named := strings.Join(gone[:min(len(gone), maxNamedTests)], ", ")
		if len(gone) > maxNamedTests {
			named += ", …"
		}
		if len(gone) > 0 {
			c.note(lost.path, "no longer has %s: %s", count(len(gone), "test"), named)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.declared)) {
		if c.declared[name] > 0 {
			c.report.NewTests = append(c.report.NewTests, Mask(name))
		}
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
