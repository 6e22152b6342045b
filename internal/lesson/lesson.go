// Package lesson has what a project has learnt from the review of its pull requests: a lesson, the rules for its text
// and paths, and what makes two lessons the same. Its types are stored as JSON, so a field keeps its name and meaning.
package lesson

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/gitignore"
	"github.com/openswarm/openswarm/pkg/task"
)

// Lesson is a short rule for the agents of one project.
type Lesson struct {
	// Number is never used again. Path is the project's.
	Number int64  `json:"-"`
	Path   string `json:"-"`

	// Text is one line. It is outside text, and reaches no prompt until AcceptedBy is set.
	Text string `json:"text"`
	// Paths are patterns as in a .gitignore. A lesson without any is for the whole project.
	Paths []string `json:"paths,omitempty"`
	// Revision counts from 1, and rises whenever Text or Paths change.
	Revision   int      `json:"revision"`
	Sources    []Source `json:"sources"`
	AcceptedBy string   `json:"acceptedBy,omitempty"`
}

// Source is where a lesson comes from.
type Source struct {
	Kind SourceKind `json:"kind"`
	// Pull names the pull request. URL is the page of the comment or the check, or else that of the pull request.
	Pull   string `json:"pull"`
	URL    string `json:"url"`
	Author string `json:"author,omitempty"`
	// At is when the pull request ended. A lesson may draw on all that happened there until then.
	At time.Time `json:"at"`
}

// SourceKind says what on a pull request a lesson comes from.
type SourceKind string

// The kinds of source. FromPull is the pull request as a whole.
const (
	FromComment SourceKind = "comment"
	FromEdit    SourceKind = "edit"
	FromCheck   SourceKind = "check"
	FromPull    SourceKind = "pull"
)

// Words describes the source, without its address.
func (s Source) Words() string {
	switch s.Kind {
	case FromComment:
		return s.Author + "'s comment on " + s.Pull
	case FromEdit:
		return s.Author + "'s edit of " + s.Pull
	case FromCheck:
		return "a failed check of " + s.Pull
	default:
		return s.Pull
	}
}

// ID names the lesson, as in L3.
func (l Lesson) ID() string { return fmt.Sprintf("L%d", l.Number) }

// Ref names the lesson as it now reads: L3 while it is as it was proposed, and L3.2 after a change.
func (l Lesson) Ref() string {
	if l.Revision == 1 {
		return l.ID()
	}
	return fmt.Sprintf("%s.%d", l.ID(), l.Revision)
}

// ParseRef reads an id or a ref, in any letter case. revision is 0 if the text names none.
func ParseRef(text string) (number int64, revision int, ok bool) {
	digits, suffix, hasRevision := strings.Cut(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "L"), ".")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || !hasRevision {
		return number, 0, err == nil
	}
	revision, err = strconv.Atoi(suffix)
	return number, revision, err == nil && revision > 0
}

// IsAccepted reports whether the lesson is in effect.
func (l Lesson) IsAccepted() bool { return l.AcceptedBy != "" }

// Actions returns what a person can do about a lesson that waits for them.
func (l Lesson) Actions() []task.Action {
	if l.IsAccepted() {
		return nil
	}
	return []task.Action{task.AcceptLesson.To("give it to agents", l.Ref()), task.RemoveLesson.To("discard it", l.ID())}
}

// Fits reports whether the lesson concerns any of the files.
func (l Lesson) Fits(files ...string) bool {
	return len(l.Paths) == 0 || slices.ContainsFunc(l.Paths, func(pattern string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return pattern == file || gitignore.Match(pattern, file) })
	})
}

// Predates reports whether all of the lesson's sources are older than t.
func (l Lesson) Predates(t time.Time) bool {
	return !slices.ContainsFunc(l.Sources, func(source Source) bool { return !source.At.Before(t) })
}

// Scope words the lesson's paths.
func (l Lesson) Scope() string {
	if len(l.Paths) == 0 {
		return "the whole project"
	}
	return strings.Join(l.Paths, ", ")
}
