package e2e_test

import (
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

// team says what each agent of a workflow does, in shell. One that it lacks only says that it is done.
// Beside the helpers of a [script], each may use the files $prompt and $progress, and these:
//
//	ok [LINE…]      says that it is done
//	again ISSUES    sends the work back
//	stories ID…     says that it is done, and plans a story for each id
//	story           prints the id of its story
type team map[string]string

const teamHelpers = `ok() { echo "STATUS: done"; for line; do echo "$line"; done; }
again() { echo "STATUS: retry"; echo "ISSUES: $1"; }
stories() {
	ok; printf 'STORIES_JSON: ['; comma=
	for id; do printf '%s{"id": "%s", "title": "Do %s", "description": "All of %s.", "acceptanceCriteria": ["It works"]}' "$comma" "$id" "$id" "$id"; comma=,; done
	echo ']'
}
story() { sed -n 's/^Story \([^:]*\):.*/\1/p' "$prompt"; }
progress=$(echo progress-*.txt)
prompt=~/"prompt-$OPENSWARM_TASK_ID-$OPENSWARM_ROLE-$i"
cat >"$prompt"
echo "$OPENSWARM_ROLE${OPENSWARM_MODEL:+@$OPENSWARM_MODEL}$(story | sed 's/^/:/')" >>~/calls
`

func (w *world) team(agents team) {
	var cases strings.Builder
	for id, does := range agents {
		fmt.Fprintf(&cases, "%s) %s\n;;\n", id, does)
	}
	w.dir.Write(files{"agent.sh": shellHelpers + teamHelpers + "case $OPENSWARM_ROLE in\n" + cases.String() + "*) ok ;;\nesac\n"})
}

// define installs a workflow called "mine". Its agents' ids decide their roles.
func (w *world) define(steps string) {
	w.t.Helper()
	w.defineWith("agents: [{id: planner}, {id: dev}, {id: verifier}, {id: tester}, {id: pr}]", steps)
}

func (w *world) defineWith(top, steps string) {
	w.t.Helper()
	w.dir.Write(files{"flows/mine/workflow.yml": "id: mine\n" + top + "\nsteps:\n" + steps})
	w.cli("workflow", "install", w.dir.Dir+"/flows/mine")
}

// Steps for [world.define].
const (
	planStep   = "- {id: plan, agent: planner, input: 'Plan {{task}} as STORIES_JSON'}\n"
	loopStep   = "- {id: build, agent: dev, type: loop, loop: {verify_each: true, verify_step: verify}, input: '{{current_story}} <{{verify_feedback}}>'}\n"
	buildStep  = "- {id: build, agent: dev, input: '{{task}} <{{verify_feedback}}>'}\n"
	verifyStep = "- {id: verify, agent: verifier, input: '{{current_story}}', on_fail: {retry_step: build}}\n"
)

const (
	fixesOK   = "echo 42 >answer.txt; ok"
	leaksKey  = `echo "ghp_""R8k2Lq9ZxW4vT7bN1mC5yH3jD6fG0sPaEuI2" >key`
	doesStory = `echo "$i" >"$(story).txt"; ok`
)

// follow runs a workflow in the foreground, which must end in the given status and reason.
func (w *world) follow(id string, status task.Status, code task.ReasonCode, args ...string) control.Detail {
	w.t.Helper()
	return w.attend(status, code, append([]string{"workflow", "run", id, "Fix the answer", "--wait"}, args...)...)
}

// goOn resumes T1 in the foreground.
func (w *world) goOn(status task.Status, code task.ReasonCode, answer ...string) control.Detail {
	w.t.Helper()
	return w.attend(status, code, append([]string{"workflow", "resume", "T1", "--wait"}, answer...)...)
}

// told returns a prompt of T1.
func (w *world) told(agent string, attempt int) string { return w.promptOf("T1", agent, attempt) }

// changed lists the files in which a task's branch differs from main.
func (w *world) changed(d control.Detail) string {
	return strings.Join(strings.Fields(w.repo.Git("diff", "--name-only", "main", d.Branch)), " ")
}
