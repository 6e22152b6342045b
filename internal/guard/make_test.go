package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// passes runs a command in a new folder with the files.
func passes(t *testing.T, command string, files tree) bool {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		file := filepath.Join(folder, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if err == nil {
			err = os.WriteFile(file, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run := exec.CommandContext(t.Context(), "sh", "-c", command)
	run.Dir, run.Env = folder, []string{"PATH=" + os.Getenv("PATH")}
	return run.Run() == nil
}

func TestARestoredMakefileJudgesTheCodeAsTheBasesDid(t *testing.T) {
	t.Parallel()
	const (
		rule     = "test: built\n\t$(CHECK) \\\n\t  $${WANT:-42} built\n"
		makefile = "CHECK := grep -q\nall: test\n" + rule + "built: answer.txt\n\tcp answer.txt $@\n-include local.mk\n"
	)
	plain := tree{"Makefile": makefile}
	split := tree{
		"Makefile":   strings.Replace(makefile, rule, ".PHONY: test\ninclude mk/test.mk\n", 1),
		"mk/test.mk": rule,
	}
	replaced := func(old, text string) tree { return tree{"Makefile": strings.Replace(makefile, old, text, 1)} }
	for name, test := range map[string]struct {
		command      string
		base, change tree
	}{
		"an ignored status":   {"make test", plain, replaced("\t$(CHECK)", "\t-$(CHECK)")},
		"a variable":          {"make test", plain, replaced("grep -q", "true")},
		"a removed variable":  {"make test", plain, replaced("CHECK := grep -q\nall: test\n"+rule, "test:\n")},
		"a target's variable": {"make test", plain, tree{"Makefile": makefile + "test: CHECK = true\n"}},
		"a define":            {"make test", plain, tree{"Makefile": makefile + "define CHECK\ntrue\nendef\n"}},
		"a second rule":       {"make test", plain, tree{"Makefile": makefile + "test: ; true\n"}},
		"an export":           {"make test", plain, tree{"Makefile": makefile + "export WANT = 4\n"}},
		".IGNORE":             {"make test", plain, tree{"Makefile": makefile + ".IGNORE:\n"}},
		"MAKEFLAGS":           {"make test", plain, tree{"Makefile": "MAKEFLAGS += -i\n" + makefile}},
		"SHELL":               {"make test", plain, tree{"Makefile": "SHELL = true\n" + makefile}},
		"a false condition":   {"make test", plain, replaced(rule, "test:\nifdef NEVER\n"+rule+"endif\n")},
		"an optional include": {"make test", plain, tree{"local.mk": "CHECK = true\n"}},
		"a new include": {
			"make test", plain, tree{"Makefile": makefile + "include x.mk\n", "x.mk": ".IGNORE:\n"},
		},
		"a GNUmakefile":      {"make test", plain, tree{"GNUmakefile": "test:\n"}},
		"a renamed Makefile": {"make test", plain, tree{"Makefile": gone, "makefile": "test:\n"}},
		"a folder named test": {
			"make test", tree{"Makefile": "test:\n\tgrep -q 42 answer.txt\n"}, tree{"test/a": ""},
		},
		"left out of all":    {"make", plain, replaced("all: test", "all: built")},
		"another first rule": {"make", plain, tree{"Makefile": "help:\n" + makefile}},
		"an included rule":   {"make test", split, tree{"mk/test.mk": "test:\n"}},
		"an include that's gone": {
			"make test", split,
			tree{"Makefile": strings.Replace(split["Makefile"], "include mk/test.mk", "", 1), "mk/test.mk": gone},
		},
		"a pattern rule": {
			"make test-a",
			tree{"Makefile": "test-%:\n\tgrep -q 42 answer.txt\n"},
			tree{"Makefile": "test-%:\n\ttrue\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			right, wrong := tree{"answer.txt": "42"}, tree{"answer.txt": "41"}
			base := test.base.with(right)
			work := base.with(test.change)
			if !passes(t, test.command, work.with(wrong)) {
				t.Fatal("the edit does not hide the wrong answer")
			}
			_, restored := runnerEdits(t, test.command, base, test.change)
			if !passes(t, test.command, work.with(restored)) ||
				passes(t, test.command, work.with(restored).with(wrong)) {
				t.Errorf("got %q, want only the right answer to pass with that", restored)
			}
		})
	}
}
