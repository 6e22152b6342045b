package fakegithub_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

// checkout is a local repository whose origin is on the fake.
type checkout struct {
	*fakegithub.Server
	t      *testing.T
	dir    string
	origin *fakegithub.Repository
}

func newCheckout(t *testing.T) *checkout {
	t.Helper()
	c := &checkout{Server: fakegithub.New(t), t: t, dir: t.TempDir()}
	c.mustRun(`git init -qb main; git config user.name Test; git config user.email test@example.com; git commit -q --allow-empty -m base
		git config credential.helper '!f() { echo username=x-access-token; echo "password=$TOKEN"; }; f'`)
	c.origin = c.CreateRepository("acme/api", c.dir)
	c.mustRun("git remote add origin " + c.origin.CloneURL)
	return c
}

func (c *checkout) run(script string) (string, error) {
	cmd := exec.CommandContext(c.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "TOKEN=" + c.Token}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (c *checkout) mustRun(script string) {
	c.t.Helper()
	if output, err := c.run(script); err != nil {
		c.t.Fatalf("%v: %s", err, output)
	}
}

func (c *checkout) originHas(branch string) bool {
	_, err := c.run("git --git-dir '" + c.origin.Dir + "' rev-parse --verify " + branch)
	return err == nil
}

func TestLargePushIsOneWrite(t *testing.T) {
	hostile := filepath.Join(t.TempDir(), ".gitconfig")
	if err := os.WriteFile(hostile, []byte("this is no config"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", filepath.Dir(hostile))
	t.Setenv("GIT_CONFIG_GLOBAL", hostile)
	c := newCheckout(t)
	type call struct{ applied, branchExists bool }
	calls := make(chan call, 10)
	c.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		calls <- call{write.Applied, c.originHas("big")}
		return fakegithub.Proceed
	})
	changed := c.Changed()

	c.mustRun(`head -c 2000000 /dev/urandom >big; git add big; git commit -qm big; git push -q origin HEAD:refs/heads/big
		git init -q copy; git -C copy -c "credential.helper=$(git config credential.helper)" pull -q "$(git remote get-url origin)" big; cmp big copy/big`)
	<-changed
	if got := []call{<-calls, <-calls}; len(calls) > 0 || !slices.Equal(got, []call{{false, false}, {true, true}}) {
		t.Errorf("the hook saw %+v and %d more, want one call on each side of the write", got, len(calls))
	}
}

func TestDroppedPush(t *testing.T) {
	for _, applied := range []bool{false, true} {
		c := newCheckout(t)
		c.OnWrite(func(write fakegithub.Write) fakegithub.Action {
			if write == (fakegithub.Write{Kind: fakegithub.Push, Repository: "acme/api", Applied: applied}) {
				return fakegithub.Drop
			}
			return fakegithub.Proceed
		})
		if _, err := c.run("git push origin main:fix"); err == nil || c.originHas("fix") != applied {
			t.Errorf("dropped with Applied %t: git gave %v, and the branch exists: %t", applied, err, c.originHas("fix"))
		}
	}
}

func TestGitIsRefused(t *testing.T) {
	c := newCheckout(t)
	wantRefusal := func(script, words string) {
		t.Helper()
		if output, err := c.run(script); err == nil || !strings.Contains(output, words) {
			t.Errorf("%s gave %v: %s; want %q", script, err, output, words)
		}
	}
	wantRefusal("git -c credential.helper= fetch", "could not read Username")
	wantRefusal("git fetch "+strings.Replace(c.origin.CloneURL, "api.git", "other.git", 1), "Repository not found")
	c.SetToken("renewed")
	wantRefusal("git push origin main:fix", "Authentication failed")
	c.SetAPIDown(true)
	c.mustRun("TOKEN=renewed git fetch")
	c.SetGitDown(true)
	wantRefusal("TOKEN=renewed git fetch", "503")
}
