// Package testrunner finds the edits that a change makes to how a project's tests are run, and works out each file
// with only those edits undone.
//
// Two kinds of file decide how tests run. Scripts and recipes are found by following the test command through the
// base, as a [chain]. The settings of test runners are found by their names.
//
// Undoing too little lets a weakened gate pass. Undoing code under test, or a dependency, makes the tests fail and
// stops the task for a person. Undoing something that the tests never use costs only one more run of them.
package testrunner

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

// Tree is one side of a change. Its paths are relative to its root, and its methods follow symbolic links.
type Tree interface {
	// Has reports whether a path leads to a file.
	Has(path string) bool
	// ID returns a name for a file's exact bytes, or "" if it is missing.
	ID(path string) string
	// Text returns a file in UTF-8 with lines that end in LF, or "" if it is missing.
	Text(path string) string
	// Follow returns where a path leads, and the links on the way. The end is empty if it is outside the tree.
	Follow(path string) (end string, via []string)
	// Links returns the paths of the symbolic links.
	Links() []string
	// Under yields the paths at any depth below a folder. The root is ".".
	Under(folder string) iter.Seq[string]
}

// Undo says how an edit is undone.
type Undo int

// The ways to undo an edit.
const (
	// Revert takes the base's file, or removes the file if the base has none.
	Revert Undo = iota
	// Rewrite gives the file the content of [Edit.Text].
	Rewrite
	// Nothing is for a script that the base's command calls but the base lacks. There is no older version to run.
	Nothing
)

// Edit is what a change does to one file's say in how the tests are run.
type Edit struct {
	Path string
	Undo Undo
	Text string
	// NewVersion is the edited part as the change has it, with whatever that part newly runs.
	NewVersion string
	// Cause explains an edit that the file's own diff does not show.
	Cause string
	// Quiet marks an edit that looks like ordinary work, such as a case added to a script of tests.
	Quiet bool
}

// FindEdits returns the edits between two trees, one for each path and sorted by it.
// The paths in changed are those that differ. The command may be empty.
func FindEdits(base, work Tree, changed []string, command string) []Edit {
	if len(changed) == 0 {
		return nil
	}
	c := &comparison{base: base, work: work, changed: changed, edits: map[string]Edit{}}
	c.baseChain = followCommand(base, changed, command)
	c.workChain = followCommand(work, changed, command)

	c.compareSettings()
	c.compareManifests()
	c.compareMakefiles()
	c.compareRecipeFiles()
	c.compareScripts()

	newlyRun := c.newlyRun()
	var edits []Edit
	for _, name := range slices.Sorted(maps.Keys(c.edits)) {
		edit := c.edits[name]
		edit.NewVersion += newlyRun
		edits = append(edits, edit)
	}
	return edits
}

// comparison is one search for edits in progress.
type comparison struct {
	base, work           Tree
	changed              []string
	baseChain, workChain *chain
	edits                map[string]Edit
}

// record keeps an edit, unless its file has one. Where both trees link to the same file, that is the one to undo.
func (c *comparison) record(edit Edit) {
	before, _ := c.base.Follow(edit.Path)
	after, _ := c.work.Follow(edit.Path)
	if before == after && before != "" {
		edit.Path = before
	}
	_, exists := c.edits[edit.Path]
	if !exists {
		c.edits[edit.Path] = edit
	}
}

// revert records an edit to a file as a whole.
func (c *comparison) revert(name string) {
	c.record(Edit{Path: name, Undo: Revert, NewVersion: c.wholeVersion(name)})
}

func (c *comparison) wholeVersion(name string) string {
	if !c.work.Has(name) {
		return "removed"
	}
	return "file\n" + c.work.Text(name)
}

// isSame reports whether a file has the same bytes in both trees, or is in neither. It reads no content.
func (c *comparison) isSame(name string) bool {
	return c.base.Has(name) == c.work.Has(name) && c.base.ID(name) == c.work.ID(name)
}

// restoration is a file with the edits to some of its parts undone.
type restoration struct {
	// isEdit says that those parts differ. The other fields count only then.
	isEdit bool
	// whole says that the parts cannot be told from the rest, so that the base's file must serve.
	whole bool
	// text is the restored file, and newVersion is the parts as the change has them.
	text, newVersion string
}

func (c *comparison) recordParts(name string, restored restoration) {
	switch {
	case !restored.isEdit:
	case restored.whole, !c.base.Has(name) && strings.TrimSpace(restored.text) == "":
		c.revert(name)
	default:
		c.record(Edit{Path: name, Undo: Rewrite, Text: restored.text, NewVersion: restored.newVersion})
	}
}

// set is a set of names.
type set map[string]bool

// add reports whether the name is new to the set.
func (s set) add(name string) bool {
	isNew := !s[name]
	s[name] = true
	return isNew
}

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

func union(a, b set) set {
	both := set{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// upwards yields a folder and each one above it, up to the root.
func upwards(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(folder) && folder != "." {
			folder = path.Dir(folder)
		}
	}
}

// onlyGains reports whether after has all of before in the same order, and otherwise only items that may be gained.
func onlyGains(before, after []string, mayGain func(item string) bool) bool {
	for _, item := range after {
		if len(before) > 0 && before[0] == item {
			before = before[1:]
		} else if !mayGain(item) {
			return false
		}
	}
	return len(before) == 0
}
