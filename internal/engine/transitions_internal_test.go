package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEngine(t *testing.T) *Engine {
	t.Helper()
	home := t.TempDir()
	db, err := store.Open(t.Context(), home, store.Options{URL: fakedatabase.URL(t)})
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return New(db, home, redact.New())
}

// createFrom returns a new task of a source, as it is stored.
func createFrom(t *testing.T, e *Engine, source task.Source) store.Task {
	t.Helper()
	created := store.Task{Task: task.Task{Source: source, Project: "app", Path: "/app"}}
	must(t, e.Update(t.Context(), func(tx *Txn) error { return tx.Create(t.Context(), &created, task.Text{Title: "x"}) }))
	return created
}

// createIn returns the id of a new task of the backlog that has a status. It is approved if it must have been.
func createIn(t *testing.T, e *Engine, status task.Status) string {
	t.Helper()
	created := createFrom(t, e, task.FromBacklog)
	created.Status = status
	if status != task.AwaitingApproval && status != task.Rejected {
		created.Approval.ApprovedDigest = created.Approval.TextDigest
	}
	must(t, e.Update(t.Context(), func(tx *Txn) error { return tx.SaveTask(t.Context(), &created) }))
	return created.ID
}

func TestATaskNeedsApprovalUnlessItsSourceIsKnownNotTo(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	for source, want := range map[task.Source]task.Status{
		task.FromBacklog: task.AwaitingApproval, "a new tracker": task.AwaitingApproval,
		task.FromRun: task.Queued, task.FromOrder: task.Queued, task.FromSchedule: task.Queued,
	} {
		if got := createFrom(t, e, source).Status; got != want {
			t.Errorf("a task from %s is %s, want %s", source, got, want)
		}
	}
}

func TestATransitionThatTheTableLacksChangesNothing(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	for from, to := range map[task.Status]task.Status{
		task.Succeeded: task.Queued, task.Cancelled: task.Running, task.NeedsInput: task.Running,
		task.AwaitingApproval: task.Succeeded, task.Running: task.Rejected, task.Queued: task.Failed,
	} {
		id := createIn(t, e, from)
		_, moveErr := e.UpdateTask(t.Context(), id, func(tx *Txn, moved *store.Task) error {
			return tx.Move(t.Context(), moved, to, task.Reason{}, task.EventNote, "moved")
		})
		after, err := e.Store.Task(t.Context(), id)
		must(t, err)
		if moveErr == nil || after.Status != from {
			t.Errorf("from %s to %s: the task is %s, with the error %v", from, to, after.Status, moveErr)
		}
	}
}

func TestTheDiagramInTheDocsIsTheTableOfTransitions(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/architecture.md")
	must(t, err)
	// The diagram draws the three statuses of a task that was given up as one, and names which is meant on the way in.
	members := map[string][]task.Status{"[*]": {unsaved}, "given_up": {task.Failed, task.Rejected, task.Cancelled}}
	var drawn, allowed []string
	for _, arrow := range regexp.MustCompile(`(?m)^ +(\S+) --> (\w+)(?:: (.*))?$`).FindAllStringSubmatch(string(page), -1) {
		sources, targets := members[arrow[1]], []string{arrow[2]}
		if sources == nil {
			sources = []task.Status{task.Status(arrow[1])}
		}
		if arrow[2] == "given_up" {
			targets = strings.Split(arrow[3], ", ")
		}
		for _, from := range sources {
			for _, to := range targets {
				drawn = append(drawn, fmt.Sprintf("%s>%s", from, to))
			}
		}
	}
	for from, targets := range transitions {
		for _, to := range targets {
			allowed = append(allowed, fmt.Sprintf("%s>%s", from, to))
		}
	}
	slices.Sort(drawn)
	slices.Sort(allowed)
	if !slices.Equal(drawn, allowed) {
		t.Errorf("the diagram has\n%q\nand the table\n%q", drawn, allowed)
	}
}

func TestWhatEachCommandDoesInEachStatus(t *testing.T) {
	t.Parallel()
	e, by := newEngine(t), "a person"
	commands := map[string]func(ctx context.Context, id string) (store.Task, error){
		"approve": func(ctx context.Context, id string) (store.Task, error) { return e.Approve(ctx, id, by, "") },
		"reject":  func(ctx context.Context, id string) (store.Task, error) { return e.Reject(ctx, id, "", by) },
		"cancel":  func(ctx context.Context, id string) (store.Task, error) { return e.Cancel(ctx, id, by) },
		"retry":   func(ctx context.Context, id string) (store.Task, error) { return e.Retry(ctx, id, GoAhead{By: by}) },
		"resume":  func(ctx context.Context, id string) (store.Task, error) { return e.Resume(ctx, id, GoAhead{By: by}) },
		"steer":   func(ctx context.Context, id string) (store.Task, error) { return e.Steer(ctx, id, "So.", by) },
	}
	// A dash is a refusal, which must change nothing.
	const table = `
		                   approve  reject    cancel     retry              resume  steer
		awaiting_approval  queued   rejected  cancelled  -                  -       awaiting_approval
		queued             -        -         cancelled  -                  -       queued
		running            -        -         cancelled  -                  -       running
		waiting            -        -         cancelled  -                  -       waiting
		needs_input        -        -         cancelled  -                  queued  needs_input
		succeeded          -        -         -          -                  -       -
		failed             -        -         -          queued             -       -
		rejected           -        -         -          awaiting_approval  -       -
		cancelled          -        -         -          queued             -       -`
	rows := strings.Split(strings.TrimSpace(table), "\n")
	for _, row := range rows[1:] {
		cells := strings.Fields(row)
		before := task.Status(cells[0])
		for column, name := range strings.Fields(rows[0]) {
			id := createIn(t, e, before)
			_, commandErr := commands[name](t.Context(), id)
			after, err := e.Store.Task(t.Context(), id)
			must(t, err)
			got := string(after.Status)
			if errors.As(commandErr, new(*RefusalError)) && after.Status == before {
				got = "-"
			} else {
				must(t, commandErr)
			}
			if want := cells[1+column]; got != want {
				t.Errorf("%s of a task that is %s gave %s, want %s", name, before, got, want)
			}
		}
	}
}

func TestWhichProblemOfAServiceStands(t *testing.T) {
	t.Parallel()
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	outage, credentials := task.Reasonf(task.ReasonOutage, "Down."), task.Reasonf(task.ReasonCredentials, "Bad key.")
	limit := func(hours int) task.Reason {
		return task.Reason{Code: task.ReasonRateLimited, Until: noon.Add(time.Duration(hours) * time.Hour)}
	}
	for name, c := range map[string]struct {
		known, problem task.Reason
		want           bool
	}{
		"the first":                  {task.Reason{}, outage, true},
		"the same again":             {credentials, credentials, false},
		"an outage after a bad key":  {credentials, outage, false},
		"a bad key after an outage":  {outage, credentials, true},
		"a rate limit that is later": {limit(1), limit(2), true},
		"one that ends sooner":       {limit(2), limit(1), false},
	} {
		if got := replaces(c.problem, c.known); got != c.want {
			t.Errorf("%s: replaces is %t, want %t", name, got, c.want)
		}
	}
}

func TestNoSecretIsStoredInAReasonOrAnEvent(t *testing.T) {
	t.Parallel()
	e, ctx := newEngine(t), t.Context()
	e.Secrets = redact.New("the-secret")
	created := createFrom(t, e, task.FromBacklog)
	must(t, e.Update(ctx, func(tx *Txn) error {
		return tx.GiveUp(ctx, &created, task.Cancelled, task.Reasonf(task.ReasonCancelled, "It printed the-secret."))
	}))
	stored, err := e.Store.Task(ctx, created.ID)
	must(t, err)
	events, err := e.Store.EventsOf(ctx, created.ID, 0)
	must(t, err)
	const want = "It printed [redacted]."
	if event := events[len(events)-1]; stored.Text != want || event.Text != want {
		t.Errorf("got the reason %q and the event %q, want %q", stored.Text, event.Text, want)
	}
}
