package tracker_test

import (
	"testing"
	"time"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// quiet lets time pass at Linear, and has a heartbeat, after which nothing counts as changed.
func (r *rig) quiet() {
	r.linear.Backdate(time.Minute)
	r.beat()
}

func TestAHeartbeatReadsOnlyWhatHasChanged(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	r.linear.AddTeam("OPS", fakelinear.UsualStates()...)
	for range 120 {
		r.linear.AddIssue(fakelinear.Issue{Title: "Filler"})
	}
	r.quiet()
	cost := func(change func()) (requests int, points float64) {
		requests, points = r.linear.Requests(), r.linear.Points()
		change()
		r.beat()
		return r.linear.Requests() - requests, r.linear.Points() - points
	}
	for name, change := range map[string]func(){
		"nothing":                  func() {},
		"a comment":                func() { r.linear.Comment("ENG-7", "bob", "More.") },
		"an issue of another team": func() { r.linear.AddIssue(fakelinear.Issue{Team: "OPS", Title: "Theirs"}) },
	} {
		if requests, points := cost(change); requests > 3 || points > 1000 {
			t.Errorf("after %s, a heartbeat took %d requests and %.0f points", name, requests, points)
		}
		r.quiet()
	}
	r.equal("the comment", bodies(r.text("ENG-7").Comments), "[More.]")
}

func TestAChangeToOneIssueReachesThoseThatDependOnIt(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	r.linear.AddTeam("OPS", fakelinear.UsualStates()...)
	blocker := r.linear.AddIssue(fakelinear.Issue{Team: "OPS", Title: "Theirs"}).Identifier
	blocked := r.linear.AddIssue(fakelinear.Issue{Title: "Blocked", BlockedBy: []string{blocker}}).Identifier
	parent := r.linear.AddIssue(fakelinear.Issue{Title: "Parent"}).Identifier
	child := r.linear.AddIssue(fakelinear.Issue{Title: "Child", Parent: parent, State: "Backlog"}).Identifier
	leaving := r.linear.AddIssue(fakelinear.Issue{Title: "Leaving"}).Identifier
	decisions := func() []task.ReasonCode {
		var codes []task.ReasonCode
		for _, id := range []string{blocked, parent} {
			decision, err := r.db.Decision(t.Context(), id)
			r.must(err)
			codes = append(codes, decision.Reason.Code)
		}
		return append(codes, r.task(leaving).Code)
	}
	r.quiet()
	r.quiet()
	r.equal("before", decisions(), []task.ReasonCode{task.ReasonBlocked, task.ReasonOpenChildren, task.ReasonApproval})

	r.linear.Move(blocker, "Done")
	r.linear.Move(child, "Canceled")
	r.linear.Edit(leaving, func(issue *fakelinear.Issue) { issue.Team = "OPS" })
	r.beat()
	r.equal("after", decisions(), []task.ReasonCode{task.ReasonEligible, task.ReasonEligible, task.ReasonNotReady})
}

func TestAChangeDuringAnOutageIsNotLost(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	r.quiet()
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"}).Identifier
	r.linear.OnQuery(func(string) { r.linear.SetDown(true) }) // the changes are listed, and then cannot be read
	if _, err := r.tracker.Candidates(t.Context()); err == nil {
		t.Fatal("the heartbeat has not failed")
	}
	r.linear.OnQuery(nil)
	r.linear.SetDown(false)
	r.beat()
	r.equal("the task", r.task(id).Status, task.AwaitingApproval)
}

func TestAFullReadFindsWhatNoChangeTells(t *testing.T) {
	r := setup(t, options{needsApproval: true})
	id := r.linear.AddIssue(fakelinear.Issue{Title: "Fix"}).Identifier
	r.quiet()
	r.linear.Purge(id)
	r.wantAtRest(id, task.AwaitingApproval)
	r.tracker.AgeFullRead(time.Hour)
	r.beat()
	r.equal("the task", r.task(id).Code, task.ReasonIssueClosed)
}
