package bot_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestCommandsThatShowAndOrderWork(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	for _, step := range [][]string{
		{"!tasks", "no tasks"},
		{"!issues", "saw no issue"},
		{"!repos", "shop: " + f.repo},
		{"!dev shed “Fix it”", "name one of the projects: shop"},
		{"!dev shop", "Usage", "`!dev REPO \"TASK\"`"},
		{"!Dev Shop “Fix <it>\nIt is a cent off.”", "<b>T1</b> is ordered, in shop", "Fix &lt;it>"},
		{"!approve ALL", "no task awaits approval"},
		{"!approve-all", "no task awaits approval"},
		{"!approve-all T1", "Usage", "`!approve all`"},
		{"!steer t1 “Use euros”", "<b>T1</b> will get that"},
		{"!issue t1", "is queued", "It is a cent off."},
		{"!logs T1", "no output yet"},
		{"!diff T1", "changed nothing yet"},
		{"!auto pause shop", "Paused."},
		{"!repos", "(paused)"},
		{"!limits", "`!auto resume shop`"},
		{"!auto resume", "Resumed."},
		{"!cost —since 2D —by Model", "Cost by model"},
		{"!cost --by colour", "Nothing was done"},
		{"!schedule", "no schedules"},
		{
			"!schedule add Nightly `0 3 * * *` “Tidy up” —timezone Asia/Seoul —project shop —now",
			"nightly (0 3 * * *, Asia/Seoul", "last task T2", "Tidy up",
		},
		{"!schedule pause Nightly", "; paused;"},
		{"!schedule resume nightly", "; next "},
		{"!cancel T2", "Cancelled"},
		{"!schedule run nightly", "<b>T3</b> is ordered"},
		{"!schedule list", "last task T3"},
		{"!schedule remove nightly", "removed"},
		{"!schedule run nightly", "there is no schedule nightly", "`!schedule list`"},
		{"!tasks", "2 open, and the latest 1 of 1", "T3 Tidy up: `queued`\n> T2 Tidy up: `cancelled`"},
	} {
		wantAll(t, f.ask(step[0]), step[1:]...)
	}
	wantNone(t, f.ask("!repos"), "paused")
}

func TestALongOrderLosesNothing(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	order := strings.Repeat("word ", 300) + "end"
	f.ask("!dev shop " + order)
	if text, err := f.control.Text(t.Context(), "T1"); err != nil || text.Body != order || len(text.Title) > 210 {
		t.Errorf("got %+v, %v", text, err)
	}
}

func TestIssuesListsWhatTheHeartbeatSaw(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	must(t, f.store.Update(t.Context(), func(tx *store.Tx) error {
		return tx.SaveDecision(t.Context(), store.Decision{
			Source: "linear", Identifier: "ENG-7", Title: "Later",
			Reason: task.Reason{Code: task.ReasonBlocked, Text: "It is blocked by ENG-6."},
		})
	}))
	wantAll(t, f.ask("!issues"), "ENG-7 Later: `blocked`")
	wantAll(t, f.ask("!issue eng-7"), "<b>ENG-7</b> is not a task", "blocked by ENG-6")
}
