package gh_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/workflow/gh"
)

// The test's own binary is the stand-in, as any that links the package is.
func TestTheStandInRecordsAPullRequestAndRefusesTheRest(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "pull.json")
	record, _ := json.Marshal(gh.Record{Base: "main", Head: "topic"})
	if err := os.WriteFile(path, record, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args, want     string
		fails, records bool
	}{
		{args: "pr view", want: "no pull request yet", fails: true},
		{args: "pr create --body x", want: "give --title", fails: true},
		{args: "pr create --fill -d -l a,b -l c -r ann -m v1", want: "--milestone is not recorded", records: true},
		{args: "pr edit --add-label d,a --remove-label b --add-reviewer o/t --remove-reviewer ann", records: true},
		{args: "pr view --json isDraft", want: "true"},
		{args: "pr ready", records: true},
		{args: "pr edit 1 --title Mine --body-file -", want: "/pull/1", records: true},
		{args: "pr comment", want: "give --body", fails: true},
		{args: "pr comment -b Hello", want: "/pull/1", records: true},
		{args: "pr review -a -r", want: "only one of", fails: true},
		{args: "pr review -r -b No", want: "STATUS in your reply", records: true},
		{args: "pr view", want: "title:\tMine\n"},
		{args: "pr view --json body --jq .body", want: "Piped.\n"},
		{args: "pr view --json reviews", want: `[{"state":"COMMENTED","body":"Hello"},{"state":"CHANGES_REQUESTED","body":"No"}]`},
		{args: "pr view --json mergeable", want: `no field "mergeable"`, fails: true},
		{args: "pr merge", want: "`gh pr merge` is refused", fails: true},
	} {
		before, _ := os.Stat(path)
		cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{gh.Flag, path}, strings.Fields(c.args)...)...)
		cmd.Stdin = strings.NewReader("Piped.")
		output, err := cmd.CombinedOutput()
		after, _ := os.Stat(path)
		recorded := !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime())
		if !strings.Contains(string(output), c.want) || (err != nil) != c.fails || recorded != c.records {
			t.Errorf("gh %s: got %q, %v and a new record: %v; want %+v", c.args, output, err, recorded, c)
		}
	}
	var final gh.Record
	content, _ := os.ReadFile(path)
	err := json.Unmarshal(content, &final)
	if got := fmt.Sprint(final.Draft, final.Labels, final.Reviewers); err != nil || got != "false [c d a] [o/t]" {
		t.Errorf("the draft, labels and reviewers are %s: %v", got, err)
	}
}
