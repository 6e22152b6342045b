package bundle_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace/bundle"
)

func TestAFolderArrivesAsItLeftButForSecretsAndNoLinkIsFollowed(t *testing.T) {
	t.Parallel()
	from, to, outside := fakerepo.At(t, t.TempDir()), fakerepo.At(t, t.TempDir()), fakerepo.At(t, t.TempDir())
	outside.Write(fakerepo.Files{"key": "private"})
	from.Write(fakerepo.Files{
		"deep/ñ a\\me": "\x00\xff", "deep/skipped": "kept a-token", "run.sh": "#!/bin/sh", "skipped/file": "no",
	})
	to.Write(fakerepo.Files{"stale": "old"})
	if err := os.Mkdir(from.Dir+"/empty", 0o500); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside.Dir, from.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(from.Dir+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}

	packed, err := bundle.PackFolder(t.Context(), from.Dir, redact.New("a-token"), func(name string) bool {
		return name == "skipped"
	})
	var got []string
	if err != nil {
		t.Fatal(err)
	}
	if err := bundle.UnpackFolder(to.Dir, packed); err != nil {
		t.Fatal(err)
	}
	err = fs.WalkDir(os.DirFS(to.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		info, infoErr := entry.Info()
		target, _ := os.Readlink(to.Dir + "/" + name)
		got = append(got, fmt.Sprintf("%.4s %s %s", info.Mode(), name, to.Read(name)+target))
		return errors.Join(err, infoErr)
	})
	want := "drwx . |drwx deep |-rw- deep/skipped kept [redacted]|-rw- deep/ñ a\\me \x00\xff|drwx empty |Lrwx link " +
		outside.Dir + "|-rwx run.sh #!/bin/sh"
	if err != nil || strings.Join(got, "|") != want {
		t.Errorf("got %q (%v), want %q", strings.Join(got, "|"), err, want)
	}
}

func TestAFolderThatIsTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	dir, noise := fakerepo.At(t, t.TempDir()), make([]byte, bundle.MaxBytes)
	_, _ = rand.Read(noise) // it never fails
	dir.Write(fakerepo.Files{"noise": string(noise)})
	if _, err := bundle.PackFolder(t.Context(), dir.Dir, redact.New(), func(string) bool {
		return false
	}); !errors.Is(err, bundle.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
