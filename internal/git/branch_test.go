package git_test

import (
	"os/exec"
	"testing"

	"github.com/openswarm/openswarm/internal/git"
)

func TestParseBranchAgreesWithGit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"main", "release/2.1", "fix-修正", "a@b", "a+b", "", "HEAD", "-f", "a b", "a..b", "a:b", "a*", "a/", "/a", "a//b",
		"a/.b", "a.", "a.lock", "a.lock/b", "a@{1}", "a~1", "a^", "a\\b", "a\nb",
	} {
		gitErr := exec.CommandContext(t.Context(), "git", "check-ref-format", "--branch", name).Run()
		if got, err := git.ParseBranch("origin/" + name); (err == nil) != (gitErr == nil) || (err == nil && got != name) {
			t.Errorf("%q: got %q and %v, where git says %v", name, got, err, gitErr)
		}
	}
}
