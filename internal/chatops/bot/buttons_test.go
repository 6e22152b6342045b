package bot_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/pkg/task"
)

func (f *fixture) click(message fakechat.Message, label string) string {
	f.t.Helper()
	return f.fake.Click(f.t, alice, message, label).Content
}

func TestAClickCountsOnceAndOnlyFromAnAllowedUser(t *testing.T) {
	t.Parallel()
	f := setup(t).drive(nil).connect()
	f.add(task.Text{Title: "Guarded"})
	request := f.message("needs approval")
	wantAll(t, f.fake.Click(t, fakechat.User{ID: "2", Name: "alice"}, request, "Approve").Content, "Nothing was done",
		"allowedUsers")
	f.wantStatus("T1", task.AwaitingApproval)

	f.disconnect()
	wantAll(t, f.connect().click(request, "Reject"), "<b>T1</b> is rejected")
	for _, label := range []string{"Reject", "Approve"} {
		wantAll(t, f.click(request, label), "out of date", "Rejected by alice on Memory")
	}
	_, err := f.control.Retry(t.Context(), "T1", control.GoAhead{By: "bob"})
	must(t, err)
	wantAll(t, f.click(request, "Approve"), "out of date")
	f.wantStatus("T1", task.AwaitingApproval)
}

func TestAnOldButtonDoesNotReachALaterRun(t *testing.T) {
	t.Parallel()
	f, _ := underWay(t)
	wantAll(t, f.click(f.message("needs approval"), "Approve"), "out of date", "is running")
	firstRun := f.card()
	wantAll(t, f.click(firstRun, "Cancel"), "is being stopped")
	cancelled := f.message("was cancelled")
	wantAll(t, f.click(f.message("· `cancelled`"), "Retry"), "will be tried again")

	secondRun := f.message("· `running`")
	wantAll(t, f.click(firstRun, "Cancel"), "out of date", "Retried by alice on Memory")
	f.wantStatus("T1", task.Running)
	f.click(secondRun, "Cancel")
	wantAll(t, f.click(cancelled, "Retry"), "out of date")
	f.wantStatus("T1", task.Cancelled)
}

func TestAButtonOfAnotherDataDirectoryOrVersionDoesNothing(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	namesake := f.add(task.Text{Title: "New"})
	namesake.CreatedAt = namesake.CreatedAt.AddDate(0, 0, -1)
	request := f.report(namesake, task.EventApprovalRequested, "")
	wantAll(t, f.click(request, "Approve"), "for another T1")
	request.Buttons = []fakechat.Button{{ID: "Merge T1 1 1", Label: "Merge"}}
	wantAll(t, f.click(request, "Merge"), "does not know that button")
	f.wantStatus("T1", task.AwaitingApproval)
}

func TestATaskThatHasNotStartedCanBeCancelledByAButton(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	f.ask("!dev shop Tidy up")
	ordered := f.message("is ordered")
	wantAll(t, ordered.Content, "`!steer T1")
	wantAll(t, f.click(ordered, "Cancel"), "is being stopped")
	f.ask("!why T1")
	retried := f.fake.Click(t, alice, f.message("🔎 <b>T1</b> was cancelled"), "Retry")
	wantAll(t, f.click(ordered, "Cancel"), "out of date")
	f.wantStatus("T1", task.Queued)
	f.click(retried.Message, "Cancel")
	f.wantStatus("T1", task.Cancelled)

	f.add(task.Text{Title: "Approved"})
	f.click(f.fake.Slash(t, f.channelID, alice, "approve").Message, "Cancel")
	f.wantStatus("T2", task.Cancelled)
}
