package control_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const project, person = "/dev/app", "a person"

// newService returns a service over an empty database, with one project and no daemon.
func newService(t *testing.T) *control.Service {
	t.Helper()
	home := t.TempDir()
	db, err := store.Open(t.Context(), home, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	cfg := config.Location{}.WithoutFiles()
	cfg.Sandbox.Mode, cfg.Projects = config.SandboxOff, []config.Project{{Name: "app", Path: project}}
	return control.New(db, engine.New(db, home, redact.New()), nil, home, cfg)
}

func work(title string) control.Work {
	return control.Work{Text: task.Text{Title: title}, Path: project}
}

// errorOf drops a call's result.
func errorOf[Result any](_ Result, err error) error { return err }

// kindOf names an error as a face tells it apart, for its exit status or its HTTP status.
func kindOf(err error) string {
	switch {
	case err == nil:
		return "done"
	case errors.As(err, new(*control.InvalidError)):
		return "invalid"
	case errors.As(err, new(*control.AmbiguousError)):
		return "ambiguous"
	case errors.As(err, new(*engine.RefusalError)):
		return "refused"
	}
	return "failed"
}

// The requests follow one another on one database.
func TestEachRequestIsDoneOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	s, ctx := newService(t), t.Context()
	huge := strings.Repeat("x", task.MaxTextBytes+1)
	nightly := schedules.NewSchedule{Name: "nightly", Cron: "0 3 * * *", Work: work("Tidy")}
	for _, c := range []struct {
		name        string
		err         error
		kind, words string
	}{
		{"an empty task", errorOf(s.Add(ctx, work(" "))), "invalid", "say what is to be done"},
		{"a huge task", errorOf(s.Add(ctx, work(huge))), "invalid", "limit"},
		{
			"a stranger's repository", errorOf(s.Add(ctx, control.Work{Text: task.Text{Title: "x"}, Path: "/other"})),
			"invalid", "`openswarm project add`",
		},
		{"approving nothing", errorOf(s.Approve(ctx, "", person)), "refused", "no task awaits approval"},
		{"a first task", errorOf(s.Add(ctx, work("One"))), "done", ""},
		{"a second", errorOf(s.Add(ctx, work("Two"))), "done", ""},
		{"approving one of two", errorOf(s.Approve(ctx, "", person)), "ambiguous", "2 tasks"},
		{"rejecting by id", errorOf(s.Reject(ctx, "T1", person)), "done", ""},
		{"approving the only one", errorOf(s.Approve(ctx, "", person)), "done", ""},
		{"approving all of none", errorOf(s.ApproveAll(ctx, person)), "refused", "no task awaits approval"},
		{"showing by number", errorOf(s.Show(ctx, "#2")), "done", ""},
		{"ordering by number", errorOf(s.Steer(ctx, "2", "In green.", person)), "done", ""},
		{"steering with no words", errorOf(s.Steer(ctx, "T2", " ", person)), "invalid", "say what to do"},
		{"a huge answer", errorOf(s.Resume(ctx, "T2", control.GoAhead{By: person, Text: huge})), "invalid", "shorten it"},
		{"pausing a stranger", errorOf(s.PauseAuto(ctx, "other")), "invalid", "app"},
		{"a bad heartbeat", errorOf(s.StartAuto(ctx, "often", false)), "invalid", "often"},
		{"a schedule", errorOf(schedules.For(s).AddSchedule(ctx, nightly)), "done", ""},
		{"its name again", errorOf(schedules.For(s).AddSchedule(ctx, nightly)), "refused", "nightly"},
		{"removing it", errorOf(schedules.For(s).RemoveSchedule(ctx, "nightly")), "done", ""},
		{"running it then", errorOf(schedules.For(s).RunSchedule(ctx, "nightly")), "refused", "nightly"},
	} {
		if kindOf(c.err) != c.kind || (c.err != nil && !strings.Contains(c.err.Error(), c.words)) {
			t.Errorf("%s is %s (%.200v), want %s with %q", c.name, kindOf(c.err), c.err, c.kind, c.words)
		}
	}
}

func TestANewTaskWaitsForApprovalUnlessThatIsGiven(t *testing.T) {
	t.Parallel()
	s := newService(t)
	add := func(ctx context.Context) (task.Task, error) { return s.Add(ctx, work("Added")) }
	for _, c := range []struct {
		name        string
		autoApprove bool
		create      func(context.Context) (task.Task, error)
		want        task.Status
	}{
		{"added", false, add, task.AwaitingApproval},
		{"ordered", false, func(ctx context.Context) (task.Task, error) {
			return s.AddApproved(ctx, work("Ordered"), person)
		}, task.Queued},
		{"added under automatic approval", true, add, task.Queued},
		{"added after that has ended", false, add, task.AwaitingApproval},
	} {
		if _, err := s.SetAutoApprove(t.Context(), c.autoApprove); err != nil {
			t.Fatal(err)
		}
		created, err := c.create(t.Context())
		if err != nil || created.Status != c.want {
			t.Errorf("%s, it is %s with the error %v, want %s", c.name, created.Status, err, c.want)
		}
	}
}

func TestFreeTextIsPartedIntoATitleAndABody(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][2]string{
		"Fix it":                        {"Fix it", ""},
		"\n Fix it \r\n\r\nIt is 41.\n": {"Fix it", "It is 41."},
	} {
		if got := control.ParseText(text); got.Title != want[0] || got.Body != want[1] {
			t.Errorf("%q became %+v, want %q", text, got, want)
		}
	}
	long := strings.Repeat("é ", 150)
	if got := control.ParseText(long); got.Body != long || len([]rune(got.Title)) > 200 {
		t.Errorf("a long line became %+v, want a cut title and all of it as the body", got)
	}
}
