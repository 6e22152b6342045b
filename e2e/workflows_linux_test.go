package e2e_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestInTheSandboxEveryRoleHasGitGhTmpAndTheProgressFile(t *testing.T) {
	t.Parallel()
	underEachSandbox(t, func(w *world, backend string) {
		w.confine(backend, "")
		w.project("test: grep -qx 42 answer.txt")
		tmp := map[string]string{sandbox.Bubblewrap: "/tmp", sandbox.Landlock: "$TMPDIR"}[backend]
		w.dir.Write(files{"flows/mine/a.md": "Mine."})
		w.defineWith("agents: [{id: planner}, {id: dev}, {id: verifier, workspace: {files: {notes.txt: a.md}}}]", "- {id: plan, agent: planner, input: x}\n"+buildStep+verifyStep+
			"- {id: look, run: 'cat "+tmp+"/kept progress-*.txt; gh pr view --json body -q .body; gh pr diff --name-only; git log -1 --format=%s origin/topic'}")
		w.team(team{
			"planner": `set -e; echo in-tmp >` + tmp + `/kept; echo planned >>"$progress"; ok`,
			"dev":     `set -e; git checkout -qb topic; echo 42 >answer.txt; git commit -qam Mine; git push -q; echo Body. | gh pr create -t Title -F -; ok "CHANGES: Counted"`,
			"verifier": `set -e; git pull -q; mkdir built; notes=$(sed -n 's/^  - //p' "$prompt"); cat "$notes" >>"$progress"
				if (echo >>"$notes") 2>/dev/null; then exit 1; fi; ok`,
		})
		done := w.follow("mine", task.Succeeded, "")
		equal(w, "what the last step saw", done.Run.Result, "in-tmp\nplanned\nMine.Body.\n\nanswer.txt\nCounted")
		equal(w, "the change", w.changed(done), "answer.txt")
	})
}
