package e2e_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// offers returns what a shell is offered for the last of the words.
func (w *world) offers(words ...string) string {
	w.t.Helper()
	offered, _, _ := strings.Cut("\n"+w.cli(append([]string{"__complete"}, words...)...), "\n:")
	return strings.Join(strings.Fields(offered), " ")
}

func TestCompletionsOfferWhatACommandCanActOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	if equal(w, "at first", w.offers("show", ""), ""); w.database == "" {
		_, err := os.Stat(w.dir.Dir + "/.openswarm/openswarm.db")
		equal(w, "no database was made", os.IsNotExist(err), true)
	}
	w.cli("task", "add", "First\t\x1b[2Jtask")
	w.cli("task", "add", "Second")
	w.cli("reject", "T2")
	w.cli("schedule", "add", "nightly", "0 3 * * *", "Tidy up")
	for words, want := range map[string]string{
		"show ": "T2 Second T1 First [2Jtask", "logs t2": "T2 Second", "diff Sec": "", "why T1": "T1 First [2Jtask",
		"approve ": "T1 First [2Jtask", "cancel ": "T1 First [2Jtask", "retry ": "T2 Second", "resume ": "", "steer T1 ": "",
		"workflow resume ": "T2 Second", "schedule pause ": "nightly", "run --adapter ": "claude codex gemini copilot openclaw command",
	} {
		equal(w, words, w.offers(strings.Split(words, " ")...), want)
	}
	w.contains(w.offers("workflow", "run", "")+w.offers("task", "add", "--workflow", ""), "bug-fix", "security-audit")
	w.contains(w.offers("squad", "uninstall", ""), "research")
	w.contains(w.offers("squad", "dispatch", "--squad", ""), "code-review")
	w.contains(w.offers(""), "doctor", "completion")

	bash := exec.CommandContext(t.Context(), "bash", "-c", `source <(openswarm completion bash)
		_get_comp_words_by_ref() { cur=T prev=retry words=(openswarm retry T) cword=2; }
		__start_openswarm 2>/dev/null; echo "${COMPREPLY[@]}"`)
	bash.Env = append(slices.Clone(w.env), "PATH="+binDir+":"+os.Getenv("PATH"))
	said, err := bash.Output()
	w.check(err)
	equal(w, "in bash", string(said), "T2\n")
}
