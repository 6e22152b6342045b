package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

type files = fakerepo.Files

// folders are a user's home and a site's state folder.
type folders struct {
	home, state fakerepo.Repo
	site        harness.Site
}

func newFolders(t *testing.T) folders {
	t.Helper()
	state := t.TempDir()
	return folders{home: fakerepo.At(t, t.TempDir()), state: fakerepo.At(t, state), site: harness.Site{StateDir: state, Secrets: redact.New()}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// traps are what an agent might leave at a path in place of a file. outside is a file of the user's.
var traps = map[string]func(path, outside string) error{
	"a link out":   func(path, outside string) error { return os.Symlink(outside, path) },
	"a folder":     func(path, _ string) error { return os.MkdirAll(filepath.Join(path, "inner"), 0o700) },
	"a named pipe": func(path, _ string) error { return syscall.Mkfifo(path, 0o600) },
}

func TestPutReplacesWhatAnAgentLeft(t *testing.T) {
	for name, leave := range traps {
		t.Run(name, func(t *testing.T) {
			f := newFolders(t)
			f.home.Write(files{"own": "the user's"})
			for _, left := range []string{"settings", "settings.new"} {
				check(t, leave(filepath.Join(f.state.Dir, left), filepath.Join(f.home.Dir, "own")))
			}
			check(t, f.site.Put("settings", []byte("ours")))
			info, err := os.Lstat(filepath.Join(f.state.Dir, "settings"))
			check(t, err)
			if info.Mode() != 0o600 || f.state.Read("settings") != "ours" || f.home.Read("own") != "the user's" {
				t.Errorf("left a %v; the user's file has %q", info.Mode(), f.home.Read("own"))
			}
		})
	}
}

func TestPutFollowsNoLinkedFolderOut(t *testing.T) {
	f := newFolders(t)
	check(t, os.Symlink(f.home.Dir, filepath.Join(f.state.Dir, "inner")))
	check(t, f.site.Put("inner/deeper/settings", []byte("ours")))
	if got, err := os.ReadDir(f.home.Dir); err != nil || len(got) > 0 || f.state.Read("inner/deeper/settings") != "ours" {
		t.Errorf("the home has %v (%v), want the file only in the state folder", got, err)
	}
}

func TestClearKeepsOnlyWhatIsNamedAndNoLink(t *testing.T) {
	f := newFolders(t)
	f.home.Write(files{"own": "the user's"})
	f.state.Write(files{"sessions/1": "kept", "hooks.json": "planted", ".env": "planted", "rules/allow": "planted"})
	check(t, os.Symlink(f.home.Dir, filepath.Join(f.state.Dir, "linked")))
	check(t, f.site.Clear("sessions", "linked"))
	left, err := filepath.Glob(f.state.Dir + "/*")
	if err != nil || !slices.Equal(left, []string{f.state.Dir + "/sessions"}) || f.state.Read("sessions/1") != "kept" || f.home.Read("own") == "" {
		t.Errorf("left %v (%v), want only the sessions, and the user's file untouched", left, err)
	}
}

func TestClearKeepsPatternsInsideFolders(t *testing.T) {
	f := newFolders(t)
	f.home.Write(files{"own": "the user's"})
	f.state.Write(files{"tmp/a/chats/1": "kept", "tmp/a/memory": "planted", "tmp/file": "planted"})
	check(t, os.Symlink(f.home.Dir, filepath.Join(f.state.Dir, "tmp/linked")))
	check(t, f.site.Clear("tmp/*/chats"))
	left, err := filepath.Glob(f.state.Dir + "/tmp/*/*")
	if err != nil || !slices.Equal(left, []string{f.state.Dir + "/tmp/a/chats"}) || f.state.Read("tmp/a/chats/1") != "kept" || f.state.Read("tmp/file") != "" || f.home.Read("own") == "" {
		t.Errorf("left %v (%v), want only the chats, and the user's file untouched", left, err)
	}
}

func TestInstructionsAreAlikeHoweverTheyWereSaved(t *testing.T) {
	const want = "The repository's instructions in AGENTS.md:\n\nHé\n\n"
	for _, saved := range []string{"Hé", "\ufeffHé\r\n", "\xff\xfeH\x00\xe9\x00", "\xfe\xff\x00H\x00\xe9"} {
		f := newFolders(t)
		f.state.Write(files{"AGENTS.md": saved})
		if got := harness.Instructions(f.state.Dir); got != want {
			t.Errorf("%q gave %q, want %q", saved, got, want)
		}
	}
}

func TestInstructions(t *testing.T) {
	f := newFolders(t)
	f.state.Write(files{"AGENTS.md": "Be brief.\n", "CLAUDE.md": "Be brief.", "GEMINI.md": "Be kind." + strings.Repeat("é", 1<<16)})
	got := harness.Instructions(f.state.Dir)
	if strings.Count(got, "Be brief.") != 1 || !strings.Contains(got, "GEMINI.md:\n\nBe kind.") || !strings.Contains(got, "the rest is in the file") || len(got) > 65<<10 {
		t.Errorf("got %d bytes, %.200q; want each text once, and the long one cut", len(got), got)
	}
	if got := harness.Instructions(f.state.Dir, "CLAUDE.md", "GEMINI.md"); got != "" {
		t.Errorf("got %.200q, want nothing that the program reads itself", got)
	}
	for name, leave := range traps {
		f := newFolders(t)
		f.home.Write(files{"own": "the user's"})
		check(t, leave(filepath.Join(f.state.Dir, "AGENTS.md"), filepath.Join(f.home.Dir, "own")))
		if got := harness.Instructions(f.state.Dir); got != "" {
			t.Errorf("got %q from %s", got, name)
		}
	}
}
