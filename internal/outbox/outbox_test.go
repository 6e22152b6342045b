package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const service = store.Destination("service")

// receiver is a sender that keeps what it gets. It refuses a body for as long as failures has one for it.
type receiver struct {
	mu       sync.Mutex
	failures map[string][]error
	tried    []string
	landed   []string
	// hold, if set, is called with each delivery before it lands.
	hold func(ctx context.Context, delivery outbox.Delivery) error
}

func (r *receiver) send(ctx context.Context, delivery outbox.Delivery) error {
	if r.hold != nil {
		if err := r.hold(ctx, delivery); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tried = append(r.tried, fmt.Sprintf("%s#%d", delivery.Body, delivery.Tries))
	if failures := r.failures[delivery.Body]; len(failures) > 0 {
		r.failures[delivery.Body] = failures[1:]
		return failures[0]
	}
	r.landed = append(r.landed, delivery.Body)
	return nil
}

// rig is a node with two tasks, T1 and T2, that await approval.
type rig struct {
	*fakenode.Node
	t *testing.T
}

func newRig(t *testing.T, backoff string) rig {
	t.Helper()
	t.Parallel()
	r := rig{fakenode.New(t, "", fmt.Sprintf("backoff: {initial: %s, max: %[1]s}", backoff)), t}
	r.AddTask()
	r.AddTask()
	return r
}

// queue adds an effect for each body, which begins with its task's id.
func (r rig) queue(to store.Destination, bodies ...string) {
	r.Update(func(ctx context.Context, tx *engine.Txn) error {
		for _, body := range bodies {
			if err := tx.QueueEffect(ctx, store.Effect{TaskID: body[:2], Destination: to, Body: body}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r rig) deliver(to store.Destination, receiver *receiver) (stop func()) {
	stop = sync.OnceFunc(r.Start(func(ctx context.Context) {
		r.Deliver(ctx, map[store.Destination]outbox.Sender{to: receiver.send})
	}))
	r.t.Cleanup(stop)
	return stop
}

func (r rig) awaitUnsettled(want int) {
	r.t.Helper()
	r.Await(fmt.Sprint(want, " unsettled effects"), func() bool {
		count, err := r.Store.CountUnsettledEffects(r.t.Context())
		r.Must(err)
		return count == want
	})
}

func (r rig) expect(what string, got []string, want string) {
	r.t.Helper()
	if strings.Join(got, " ") != want {
		r.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func ofTask(id string, bodies []string) []string {
	return slices.DeleteFunc(slices.Clone(bodies), func(body string) bool { return !strings.HasPrefix(body, id) })
}

func TestEachTasksEffectsLandOnceAndInOrderThroughFailures(t *testing.T) {
	r := newRig(t, "5ms")
	down, refused := errors.New("down"), &outbox.Error{Reason: task.Reason{Text: "Never."}, Final: true}
	to := &receiver{failures: map[string][]error{"T1a": {down, down}, "T1b": {refused}, "T2b": {down}}}
	r.queue(service, "T1a", "T2a", "T1b", "T2b", "T1c")
	stop := r.deliver(service, to)
	r.awaitUnsettled(0)
	r.queue(service, "T1d") // which needs a new job
	r.awaitUnsettled(0)
	stop()

	r.expect("the tries of T1", ofTask("T1", to.tried), "T1a#1 T1a#2 T1a#3 T1b#1 T1c#1 T1d#1")
	r.expect("what landed of T2", ofTask("T2", to.landed), "T2a T2b")
	if notes := r.Events(task.EventNote); len(notes) != 1 || !strings.Contains(notes[0].Text, "given up: Never.") {
		t.Errorf("got the notes %v, want one of the write that was refused", notes)
	}
	if conditions, err := r.Store.Conditions(t.Context()); err != nil || len(conditions) != 0 {
		t.Errorf("the problems %v are left (%v)", conditions, err)
	}
}

func (r rig) awaitProblem() {
	r.t.Helper()
	r.Await("the service's problem", func() bool {
		condition, err := r.Store.Condition(r.t.Context(), string(service))
		r.Must(err)
		return condition.Code != ""
	})
}

func TestAServiceThatIsDownIsNotTriedForEachTaskAndARestartTriesItAtOnce(t *testing.T) {
	r := newRig(t, "1h")
	limited := &outbox.Error{Reason: task.Reason{Code: task.ReasonRateLimited, Until: time.Now().Add(time.Hour)}}
	to := &receiver{failures: map[string][]error{"T1a": {limited}}}
	r.queue(service, "T1a", "T2a")
	stop := r.deliver(service, to)
	r.awaitProblem()
	r.Scheduler.AwaitRound(t.Context())
	stop()
	r.expect("the tries", to.tried, "T1a#1")

	r.Restart()
	stop = r.deliver(service, to)
	r.awaitUnsettled(0)
	stop()
	r.expect("the tries of T1", ofTask("T1", to.tried), "T1a#1 T1a#2")
}

func TestARefusalEndsAnOutage(t *testing.T) {
	r := newRig(t, "5ms")
	refused := &outbox.Error{Reason: task.Reason{Text: "Never."}, Final: true}
	r.queue(service, "T1a")
	r.deliver(service, &receiver{failures: map[string][]error{"T1a": {errors.New("down"), refused}}})
	r.awaitUnsettled(0)
	if conditions, err := r.Store.Conditions(t.Context()); err != nil || len(conditions) != 0 {
		t.Errorf("the problems %v are left (%v)", conditions, err)
	}
}

func TestAReadThatWorksDoesNotClearTheProblemOfAWrite(t *testing.T) {
	r := newRig(t, "1h")
	readOnly := &outbox.Error{Reason: task.Reason{Code: task.ReasonCredentials, Text: "The key may only read."}}
	r.queue(service, "T1a")
	r.deliver(service, &receiver{failures: map[string][]error{"T1a": {readOnly}}})
	r.awaitProblem()

	r.Must(r.Engine.ReportWorking(t.Context(), string(service)))
	r.Must(r.Engine.ReportProblem(t.Context(), string(service), readOnly.Reason)) // as the next try would
	if alerts := r.Events(task.EventAlert); len(alerts) != 1 {
		t.Errorf("got the alerts %v, want one", alerts)
	}
}

func TestANotifyURLThatIsDownHoldsUpOnlyItsOwnRun(t *testing.T) {
	r := newRig(t, "1h")
	busy := &outbox.Error{Reason: task.Reason{Code: task.ReasonOutage, Until: time.Now().Add(time.Hour)}}
	to := &receiver{failures: map[string][]error{"T1a": {busy}}}
	r.queue(store.RunHook, "T1a", "T1b", "T2a", "T2b")
	stop := r.deliver(store.RunHook, to)
	r.awaitUnsettled(2)
	r.Outbox.Drain(t.Context())
	stop()
	r.expect("what landed", to.landed, "T2a T2b")
	r.expect("the tries of T1", ofTask("T1", to.tried), "T1a#1")
}

func TestAnEffectWithoutAJobIsDelivered(t *testing.T) {
	r := newRig(t, "5ms")
	r.Update(func(ctx context.Context, tx *engine.Txn) error { // as an earlier release has stored it
		return tx.AddEffect(ctx, store.Effect{EventID: 1, TaskID: "T1", Destination: service, UUID: "x", Body: "T1a", Tries: 1})
	})
	to := &receiver{}
	stop := r.deliver(service, to)
	r.awaitUnsettled(0)
	stop()
	r.expect("the tries", to.tried, "T1a#2")
}

func TestTheJobOfADeadNodeIsTakenOverAndItsLateResultIsRefused(t *testing.T) {
	r := newRig(t, "5ms")
	sending, wake := make(chan struct{}), make(chan struct{})
	frozen := &receiver{hold: func(context.Context, outbox.Delivery) error {
		close(sending)
		<-wake
		return errors.New("timed out") // which, if it were stored, would have the effect sent again
	}}
	r.queue(service, "T1a", "T1b")
	stopFrozen := r.deliver(service, frozen)
	<-sending
	r.Must(presence.In(r.Engine.Home).Forget(r.Member.ID)) // which is how its death looks to others

	successor := rig{r.Neighbour(), t}
	t.Cleanup(successor.Kill)
	to := &receiver{}
	stop := successor.deliver(service, to)
	successor.awaitUnsettled(0)
	stop()
	close(wake)
	stopFrozen()

	r.expect("the successor's tries", to.tried, "T1a#2 T1b#1")
	if count, err := r.Store.CountUnsettledEffects(t.Context()); err != nil || count != 0 {
		t.Errorf("%d effects are unsettled again (%v)", count, err)
	}
}
