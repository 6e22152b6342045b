package e2e_test

import (
	"fmt"
	"testing"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) addLabelledIssue(labels ...string) string {
	return w.linear.AddIssue(fakelinear.Issue{Title: "Fix the answer", Labels: labels}).Identifier
}

func (w *world) requireLabel(label string) {
	w.set("linear", fmt.Sprintf(`{apiKey: "${LINEAR_API_KEY}", teamId: ENG, apiUrl: %q, label: %q}`,
		w.linear.URL, label))
}

func TestLabelsThatWereTypedIntoLinearsPickerCount(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	fakerepo.NewIn(t, w.dir.Dir+"/other", files{"answer.txt": "41\n"})
	w.set("projects", "[{name: app, path: ~/my app, linearProject: Shop}, {name: other, path: ~/other}]")
	skipped, stuck := w.addLabelledIssue("swarm:skip", "repo:app"), w.addLabelledIssue("Swarm/Stuck", "repo:app")
	elsewhere := w.linear.AddIssue(fakelinear.Issue{
		Title: "Fix it", Project: "App", Labels: []string{"repo: other"},
	}).Identifier
	byWorkflow := w.linear.AddIssue(fakelinear.Issue{
		Title: "Fix it", Project: "Shop", Labels: []string{"workflow:bug-fix"},
	}).Identifier
	w.start().beat(1)

	w.contains(w.cli("why", skipped), "swarm:skip")
	w.contains(w.cli("why", stuck), "swarm:stuck")
	equal(w, "the project", w.show(elsewhere).Project, "other")
	equal(w, "the workflow", w.show(byWorkflow).Workflow, "bug-fix")
}

func TestARequiredLabelMayBeNamedWithOrWithoutItsGroup(t *testing.T) {
	t.Parallel()
	for _, required := range []string{"owner:agent", "Owner/Agent", "owner: agent", "agent"} {
		w := newWorld(t).withLinear()
		w.requireLabel(required)
		wanted := w.addLabelledIssue("owner:agent")
		w.addLabelledIssue("owner:person")
		w.start().beat(1)
		var taken []string
		for _, t := range w.tasks() {
			taken = append(taken, t.ID)
		}
		equal(w, "the issues taken for "+required, fmt.Sprint(taken), "["+wanted+"]")
	}
}

func TestTheStuckLabelWorksBesideAGroupCalledSwarm(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ own, stuck string }{
		"the group's own is used":       {own: "bug", stuck: "swarm:stuck"},
		"another of the group is on it": {own: "swarm:go", stuck: `"swarm:stuck"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withLinear()
			w.auto("autoApprove: true")
			w.requireLabel(test.own)
			w.script(script{reviewer: `if first review; then verdict REJECT No.; else ` + approves + "; fi"})
			w.addLabelledIssue("swarm:stuck")
			id := w.addLabelledIssue(test.own)
			daemon := w.start()
			daemon.beat(1)
			equal(w, "tasks", len(w.tasks()), 1)
			w.await(w.tasks()[0].ID, task.Failed, task.ReasonReviewRejected)
			w.expectIssue(id, "Todo", test.own+" "+test.stuck, 2)
			daemon.beat(1)
			equal(w, "while it is labelled", w.show(id).Status, task.Failed)

			w.linear.Unlabel(id, test.stuck)
			daemon.beat(1)
			w.await(id, task.Succeeded, "")
			w.expectIssue(id, "In Review", test.own, 4)
		})
	}
}
