package convention_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/convention"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func TestAnyTitleGivesAValidBranch(t *testing.T) {
	t.Parallel()
	git := fakerepo.At(t, t.TempDir())
	for _, c := range []struct{ pattern, title, want string }{
		{"", "Fix the login page", "swarm/ENG-1-fix-the-login-page"},
		{"", "-rf \"../../x.lock\"\n@{HEAD}~^:?*[\\", "swarm/ENG-1-rf-x-lock-head"},
		{"", "Исправить вход", "swarm/ENG-1-ispravit-vkhod"},
		{"", "로그인 수정", "swarm/ENG-1-rogeuin-sujeong"},
		{"", "🔥🔥", "swarm/ENG-1"},
		{"", strings.Repeat("word ", 50), "swarm/ENG-1" + strings.Repeat("-word", 8)},
		{"", strings.Repeat("x", 500), "swarm/ENG-1-" + strings.Repeat("x", 40)},
		{"fix/{slug}_{id}", "Log in", "fix/log-in_ENG-1"},
		{"{slug}/{id}", "🔥", "ENG-1"},
		{"fix/{slug}-{id}", "🔥", "fix/ENG-1"},
		{"fix/{slug}", "🔥", "fix/ENG-1"},
	} {
		got := convention.Branch(c.pattern, "ENG-1", c.title)
		if got != c.want {
			t.Errorf("%q and %q gave %q, want %q", c.pattern, c.title, got, c.want)
		}
		git.Git("check-ref-format", "--branch", got)
	}
}

func TestABadBranchPatternSaysWhy(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{
		"bot/{id}.{slug}": "",
		"main":            "the same branch",
		"{slug}":          "any branch",
		"bot/{title}":     "{title} stands for nothing",
		"-{id}":           "no plain branch name",
		"a//{id}":         "no plain branch name",
		"a b/{id}":        "no plain branch name",
		"{id}.lock":       "no plain branch name",
		"bot/{id":         "the same branch",
	} {
		err := convention.CheckBranchPattern(pattern)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %v, want %q", pattern, err, want)
		}
	}
}
