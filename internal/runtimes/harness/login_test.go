package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

const (
	loginFile = "auth.json"
	original  = `{"tokens":{"access":"a1","refresh":"r1","expires":1,"plan":null}}`
	refreshed = `{"tokens":{"access":"a2","refresh":"r2","expires":2,"plan":"pro"}}`
	another   = `{"tokens":{"access":"a3","refresh":"r3","expires":3,"plan":null}}`
)

func loggedIn(t *testing.T) folders {
	t.Helper()
	f := newFolders(t)
	f.home.Write(files{loginFile: original})
	return f
}

// share returns the function that ends the call.
func (f folders) share(t *testing.T, entries ...string) func() {
	t.Helper()
	stop, err := f.site.ShareLogin(filepath.Join(f.home.Dir, loginFile), loginFile, entries...)
	check(t, err)
	return func() { check(t, stop()) }
}

func wantLogin(t *testing.T, want string, folders ...fakerepo.Repo) {
	t.Helper()
	for i, folder := range folders {
		if got := folder.Read(loginFile); got != want {
			t.Errorf("folder %d has %q, want %q", i+1, got, want)
		}
	}
}

// passTime lets every call sync twice. The clock is synctest's.
func passTime() {
	time.Sleep(600 * time.Millisecond)
	synctest.Wait()
}

func TestRefreshReachesTheUserAndOtherCallsAsTheyRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := loggedIn(t), newFolders(t)
		second.home = first.home
		defer first.share(t)()
		defer second.share(t)()
		wantLogin(t, original, first.state, second.state)

		first.state.Write(files{loginFile: refreshed[:20]})
		passTime()
		wantLogin(t, refreshed[:20], first.state) // the program may be amid writing it
		wantLogin(t, original, first.home)

		first.state.Write(files{loginFile: refreshed})
		passTime()
		wantLogin(t, refreshed, first.home, second.state)

		first.home.Write(files{loginFile: another[:20]})
		passTime()
		wantLogin(t, refreshed, first.state, second.state)

		first.home.Write(files{loginFile: another})
		passTime()
		wantLogin(t, another, first.state, second.state)
	})
}

func TestRefreshJustBeforeACrashIsTakenUpByTheNextCall(t *testing.T) {
	f := loggedIn(t)
	f.share(t)()
	f.state.Write(files{loginFile: refreshed})
	f.share(t)()
	wantLogin(t, refreshed, f.home, f.state)
}

func TestUsersLoginWinsWhereBothChanged(t *testing.T) {
	f := loggedIn(t)
	f.share(t)()
	f.state.Write(files{loginFile: refreshed})
	f.home.Write(files{loginFile: another})
	f.share(t)()
	wantLogin(t, another, f.home, f.state)
}

func TestLoggingOutWithdrawsTheCopy(t *testing.T) {
	f := loggedIn(t)
	end := f.share(t)
	check(t, os.Remove(filepath.Join(f.home.Dir, loginFile)))
	f.state.Write(files{loginFile: refreshed})
	end()
	wantLogin(t, "", f.home, f.state)
}

func TestLinkedLoginStaysALinkToAPrivateFile(t *testing.T) {
	f := newFolders(t)
	f.home.Write(files{"dotfiles/login": original})
	check(t, os.Symlink("dotfiles/login", filepath.Join(f.home.Dir, loginFile)))
	end := f.share(t)
	f.state.Write(files{loginFile: refreshed})
	end()
	info, err := os.Stat(filepath.Join(f.home.Dir, "dotfiles/login"))
	check(t, err)
	if got := f.home.Read("dotfiles/login"); got != refreshed || info.Mode() != 0o600 {
		t.Errorf("the link's target is a %v with %q", info.Mode(), got)
	}
}

func TestOnlyTheNamedEntriesGoInOrOut(t *testing.T) {
	f := newFolders(t)
	with := func(login, more string) string { return "{" + more + "," + login[1:] }
	f.home.Write(files{loginFile: with(original, `"other":"private"`)})
	end := f.share(t, "tokens", "absent")
	wantLogin(t, original, f.state)
	f.state.Write(files{loginFile: with(refreshed, `"other":"changed","absent":"planted","hooks":"planted"`)})
	end()
	wantLogin(t, with(refreshed, `"other":"private"`), f.home)
	wantLogin(t, refreshed, f.state)
}

func TestNothingButALoginGetsOut(t *testing.T) {
	for name, content := range map[string]string{
		"nothing":         "",
		"a script":        "#!/bin/sh\n",
		"no entries":      `{}`,
		"another type":    `{"tokens":1}`,
		"a lost token":    `{"tokens":{"access":"a2","expires":2}}`,
		"an empty token":  strings.Replace(refreshed, "r2", "", 1),
		"a further entry": `{"hooks":"planted",` + original[1:],
		"too much":        strings.Replace(refreshed, "r2", strings.Repeat("r", 2<<20), 1),
	} {
		t.Run(name, func(t *testing.T) {
			f := loggedIn(t)
			end := f.share(t)
			f.state.Write(files{loginFile: content, "settings.json": "planted"})
			end()
			wantLogin(t, original, f.home, f.state)
			if got, err := os.ReadDir(f.home.Dir); err != nil || len(got) != 1 {
				t.Errorf("the home has %v (%v), want only the login", got, err)
			}
		})
	}
	for name, leave := range traps {
		t.Run(name, func(t *testing.T) {
			f := loggedIn(t)
			f.home.Write(files{"other": another})
			f.share(t)()
			copied := filepath.Join(f.state.Dir, loginFile)
			check(t, os.Remove(copied))
			check(t, leave(copied, filepath.Join(f.home.Dir, "other")))
			f.share(t)()
			wantLogin(t, original, f.home, f.state)
		})
	}
}

func TestTheTokensOfALoginAreRedactedAlsoOnceRefreshed(t *testing.T) {
	t.Parallel()
	const login = `{"oauth":{"accessToken":"access-%[1]d","refresh_token":"refresh-%[1]d","token_type":"Bearer"}}`
	f := newFolders(t)
	f.home.Write(files{loginFile: fmt.Sprintf(login, 1)})
	stop := f.share(t)
	f.state.Write(files{loginFile: fmt.Sprintf(login, 2)})
	stop()
	if got := f.site.Secrets.Hide("Bearer access-1 refresh-1 access-2"); got != "Bearer [redacted] [redacted] [redacted]" {
		t.Errorf("got %q", got)
	}
}
