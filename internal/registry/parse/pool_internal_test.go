package parse

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// obedient is a format whose parser does as the file says. Variables are set before any init, so the child has it too.
var obedient = func() source.Format {
	parsers["obedient"] = func(text []byte) source.Facts {
		order, marker, _ := strings.Cut(string(text), " ")
		if order == "crash" || (order == "crash-once" && os.Mkdir(marker, 0o700) == nil) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		} else if order != "hang" {
			return source.Facts{Outline: source.Outline{Status: source.Parsed}, Links: source.Links{Package: order}}
		}
		for {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		}
	}
	return "obedient"
}()

// obey returns what became of each order: itself if it was parsed, else its status.
func obey(t *testing.T, patience time.Duration, orders ...string) []string {
	t.Helper()
	content := fakerepo.Files{}
	for i, order := range orders {
		content[fmt.Sprintf("orders/%04d", i)] = order
	}
	repo, runner := fakerepo.New(t, content), proc.NewRunner("test", redact.New())
	var files []File
	for blob := range strings.FieldsSeq(repo.Git("ls-tree", "--object-only", "HEAD:orders")) {
		files = append(files, File{Blob: blob, Format: obedient})
	}
	all, err := Pool{
		Runner: runner, Stored: git.NewObjectReader(filepath.Join(repo.Dir, ".git"), runner), Patience: patience,
	}.Parse(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	var outcomes []string
	for _, facts := range all {
		outcomes = append(outcomes, facts.Links.Package+map[source.Status]string{
			source.Faulty: "faulty", source.Unread: "unread",
		}[facts.Outline.Status])
	}
	return outcomes
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACrashCostsOnlyItsFile(t *testing.T) {
	t.Parallel()
	fillsThePipe := "b " + strings.Repeat("x", maxFileBytes-2)
	expect(t, obey(t, 0, "crash", "a", "crash", fillsThePipe, "crash-once "+t.TempDir()+"/marker", "crash"),
		"faulty", "a", "faulty", "b", "crash-once", "faulty")
}

func TestAHangCostsOnlyItsFile(t *testing.T) {
	t.Parallel()
	expect(t, obey(t, 2*time.Second, "a", "hang", "b"), "a", "faulty", "b")
}

func TestCrashesWithoutEndAreGivenUp(t *testing.T) {
	t.Parallel()
	expect(t, obey(t, 0, slices.Repeat([]string{"crash"}, 7)...), "faulty", "faulty", "faulty", "faulty", "faulty",
		"unread", "unread")
}

func TestSharesKeepTheirOrder(t *testing.T) {
	t.Parallel()
	var orders []string
	for i := range 2*filesPerChild + 1 {
		orders = append(orders, fmt.Sprint(i))
	}
	expect(t, obey(t, 0, orders...), orders...)
}

func TestNothingToParseStartsNoProcess(t *testing.T) {
	t.Parallel()
	if facts, err := (Pool{Runner: nil}).Parse(t.Context(), nil); len(facts) > 0 || err != nil {
		t.Errorf("got %v, %v", facts, err)
	}
}
