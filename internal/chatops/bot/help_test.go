package bot_test

import (
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

func TestAnUnknownCommandSuggestsTheNearest(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	for typed, want := range map[string]string{
		"!aprove T1": "The nearest is `!approve [ID]`", "!aprove all": "The nearest is `!approve all`",
		"!staus":   "The nearest is `!status`",
		"!shedule": "The nearest is `!schedule list`", "!trubo off": "The nearest is `!turbo off`",
		"!help limit": "The nearest is `!limits`",
		"!auto puase": "The nearest command is `!auto pause [PROJECT]`",
	} {
		wantAll(t, f.ask(typed), want)
	}
}

func TestSlashCommandsDoWhatTheirTwinsDo(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	slash := func(name string, options ...string) string {
		return f.fake.Slash(t, f.channelID, alice, name, options...).Content
	}
	wantAll(t, slash("auto start", "cron:`5 * * * *`", "pair:false"), "schedule 5 * * * *", "Reviewer: off")
	wantAll(t, slash("auto start", "pair:true"), "schedule 5 * * * *", "Reviewer: on")
	wantAll(t, slash("auto approve off"), "Auto-approve: off")
	for range 3 {
		f.add(task.Text{Title: "Waiting"})
	}
	wantAll(t, slash("approve"), "3 tasks await approval")
	wantAll(t, slash("reject", "id:t2"), "Rejected by alice on Memory")
	wantAll(t, slash("approve-all"), "Approved: 2", "T1 Waiting", "T3 Waiting")
	f.wantStatus("T2", task.Rejected)
	wantAll(t, slash("schedule add", "name:n", "cron:@daily", `task:"Drop" --force`, "timezone:Asia/Seoul"),
		"@daily, Asia/Seoul", `"Drop" --force`)
}
