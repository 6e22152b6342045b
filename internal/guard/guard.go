// Package guard looks a change over for what must not be published, what a
// person must allow first, and what a reviewer should not miss.
package guard

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// MaxFileBytes is the size of the largest file that a change may add or edit.
	MaxFileBytes = 10_000_000
	// binaryProbeBytes is how far git looks for the NUL that makes a file binary.
	binaryProbeBytes = 8000
)

// Repository holds the trees that are compared.
type Repository interface {
	// WalkChanges visits each file that differs between two trees.
	WalkChanges(ctx context.Context, from, to string, visit func(Change) error) error
	// ListFiles returns all entries of a tree, sorted by path, without size or content. The caller does not alter them.
	ListFiles(ctx context.Context, tree string) ([]File, error)
	// ReadFiles returns the entries with their size and content. It is asked for the same few again and again.
	ReadFiles(ctx context.Context, files []File) ([]File, error)
}

// Change is a file before and after. Old is zero if it was added, and New if it was deleted.
type Change struct {
	Old, New File
}

// File is an entry of a tree.
type File struct {
	Path string
	Kind Kind
	// ID is git's name for the content.
	ID   string
	Size int64
	// Content is nil for a submodule, and if Size is over [MaxFileBytes].
	Content []byte
}

// Kind is an entry's mode, as git writes it.
type Kind string

// The kinds of entry that are not regular files.
const (
	Link      Kind = "120000"
	Submodule Kind = "160000"
)

// Rules are what differs between projects and tasks.
type Rules struct {
	// Secrets are values that are known to be real credentials.
	Secrets []string
	// Protected has patterns that pass [CheckPattern]. Allowed has the stamps that a person has agreed to.
	// Stamps come from [Report.Stamps] and from each [RunnerEdit].
	Protected, Allowed []string
	// Submodules are the paths of other repositories, whose files are in the trees too.
	Submodules []string
	// TestCommand is empty if the project has none.
	TestCommand string
	// TrustAgentConfig says that the Reviewer's program obeys the repository's settings, and runs what they name.
	TrustAgentConfig bool
}

// Report is what the guards found.
type Report struct {
	// Refused must be mended, Protected allowed by a person, and Noted looked at.
	Refused, Protected, Noted []flow.Finding
	// Stamps stand for the changes in Protected, exactly as they are.
	Stamps []string
	// These lists are as in [flow.Findings].
	TestFiles, GoneTestFiles, NewTests []string
	// EditedTests names the tests that the change adds or edits.
	EditedTests []string
	// RunnerEdits are the edits to how the tests are run that no person has allowed, one for each path.
	RunnerEdits []RunnerEdit
	// Instructions are the changed paths that could instruct or configure a reviewing agent, sorted.
	// The Reviewer must get each as the base has it, and must not get one that the base lacks.
	Instructions []string
}

// RunnerEdit is an edit to how the tests are run. The tests must also pass with all such edits undone, or else
// a person must allow them.
type RunnerEdit struct {
	// Finding describes the edit to the person who is asked.
	Finding flow.Finding
	// Stamp stands for the new version of the part that runs the tests. It belongs in [Rules.Allowed].
	Stamp string
	// Path is the file that Restored replaces.
	Path string
	// Restored is the file with the edit undone. It has a Path, a Kind and a Content, or is zero if undoing the
	// edit removes the file.
	Restored File
}

// Check looks over the change from the tree base to tree.
func Check(ctx context.Context, repository Repository, base, tree string, rules Rules) (Report, error) {
	baseFiles, err := repository.ListFiles(ctx, base)
	if err != nil {
		return Report{}, err
	}
	reader := &contentReader{read: func(files []File) ([]File, error) { return repository.ReadFiles(ctx, files) }}
	c := &checker{Rules: rules, declared: map[string]int{}, base: newTreeView(baseFiles, reader)}
	c.work = c.base.fork()
	c.findAliases(c.base.links)
	if err := repository.WalkChanges(ctx, base, tree, c.visit); err != nil {
		return Report{}, err
	}
	if len(c.changedLinks) > 0 {
		c.checkLinks(c.work.links)
	}
	c.tallyTests()
	c.checkTestRunner()
	c.checkInstructions()
	if reader.err != nil {
		return Report{}, reader.err
	}
	slices.SortStableFunc(c.report.Noted, func(a, b flow.Finding) int { return strings.Compare(a.Path, b.Path) })
	return c.report, nil
}

// checker is one check in progress.
type checker struct {
	Rules
	report Report
	// work is the tree under judgement. It is complete once every change has been visited.
	base, work *treeView

	changedLinks, changedSubmodules []string
	// aliases has the target of each link in the base that supplies a protected path, by the link's path.
	aliases map[string]string
	// declared counts the tests that files have gained, by name, and lost has those that they have lost.
	declared map[string]int
	lost     []lostTests
}

func (c *checker) refuse(path, format string, args ...any) {
	c.report.Refused = append(c.report.Refused, finding(path, fmt.Sprintf(format, args...)))
}

func (c *checker) note(path, format string, args ...any) {
	c.report.Noted = append(c.report.Noted, finding(path, fmt.Sprintf(format, args...)))
}

// finding keeps a strange path from passing for more than one line, and a credential from being repeated.
func finding(path, text string) flow.Finding {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		path = strconv.Quote(path)
	}
	return flow.Finding{Path: Mask(path), Text: Mask(text)}
}

func (c *checker) visit(change Change) error {
	if c.checkSubmodules(change) {
		return nil
	}
	c.work.apply(change)
	// Git goes by the bytes, so it shows no diff of a text in UTF-16 either.
	isBinary := bytes.IndexByte(change.New.Content[:min(len(change.New.Content), binaryProbeBytes)], 0) >= 0
	stored := change
	change.Old.Content, change.New.Content = asText(change.Old.Content), asText(change.New.Content)

	c.checkProtected(change)
	c.checkTests(change)
	c.checkName(change)
	if change.New.Kind == Link {
		c.changedLinks = append(c.changedLinks, change.New.Path)
	}
	file := change.New
	if file.Path == "" || file.ID == change.Old.ID {
		return nil
	}
	if size := realSize(file); size > MaxFileBytes {
		c.refuse(file.Path, "has %d bytes, which is over the limit of %d MB; leave it out, or make it smaller",
			size, MaxFileBytes/1_000_000)
		return nil
	}
	if isBinary {
		c.note(file.Path, "is binary, so the diff does not show its content")
	}
	if countMarkers(file.Content) > countMarkers(change.Old.Content) {
		c.note(file.Path, "has new conflict markers")
	}
	// A file that begins like UTF-16 need not go on so.
	if !c.checkCredentials(change) && !bytes.Equal(file.Content, stored.New.Content) {
		c.checkCredentials(stored)
	}
	return nil
}

// asText returns content in UTF-8, without a byte order mark, and with lines that end in LF.
func asText(content []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // what cannot be decoded is replaced
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// checkSubmodules reports whether the change is to a submodule's files, or puts a file in its way.
func (c *checker) checkSubmodules(change Change) bool {
	for _, file := range []string{change.Old.Path, change.New.Path} {
		for _, submodule := range c.Submodules {
			if !strings.HasPrefix(file+"/", submodule+"/") && !strings.HasPrefix(submodule, file+"/") {
				continue
			}
			if !slices.Contains(c.changedSubmodules, submodule) {
				c.changedSubmodules = append(c.changedSubmodules, submodule)
				c.refuse(submodule,
					"is a submodule, whose files cannot be published from this repository; undo all changes there, "+
						"such as that to %q", file)
			}
			return true
		}
	}
	return false
}

// countMarkers leaves out the line between the two sides, which also underlines headings.
func countMarkers(content []byte) (count int) {
	for line := range bytes.Lines(content) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			count++
		}
	}
	return count
}
