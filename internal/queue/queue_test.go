package queue_test

import (
	"context"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
)

// worked is a consumer whose runs say when they have started, and last until River ends their context.
type worked struct {
	db               *store.Store
	queue            *queue.Queue
	started, stopped chan string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startConsumer(t *testing.T, url string) worked {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir(), store.Options{URL: url})
	must(t, err)
	w := worked{db: db, queue: queue.New(db), started: make(chan string, 2), stopped: make(chan string, 2)}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[queue.RunArgs]) error {
		w.started <- job.Args.Task
		select {
		case <-ctx.Done():
			w.stopped <- job.Args.Task
		case <-t.Context().Done():
		}
		return nil
	}))
	queue.NeverPoll(w.queue)
	consumer, err := w.queue.NewConsumer(t.Context(), queue.ConsumerOptions{Node: "node", Logger: zap.NewNop(), Workers: workers})
	must(t, err)
	t.Cleanup(func() {
		must(t, consumer.Close(context.WithoutCancel(t.Context())))
		must(t, db.Close())
	})
	// Once this job has started, the fetch with which a consumer begins is over.
	w.insert(t, w.queue, "first")
	must(t, consumer.Start(context.WithoutCancel(t.Context())))
	expect(t, w.started, "first")
	return w
}

func (w worked) insert(t *testing.T, from *queue.Queue, taskID string) (jobID int64) {
	t.Helper()
	must(t, w.db.Update(t.Context(), func(tx *store.Tx) (err error) {
		jobID, err = from.In(tx).InsertRun(t.Context(), "node", queue.RunArgs{Task: taskID})
		return err
	}))
	return jobID
}

func expect(t *testing.T, tasks <-chan string, want string) {
	t.Helper()
	select {
	case got := <-tasks:
		if got != want {
			t.Fatalf("got the job of %s, want that of %s", got, want)
		}
	case <-time.After(20 * time.Second): // less than a job's timeout, which would also end its context
		t.Fatalf("River did not act on the job of %s", want)
	}
}

// On SQLite a wake imitates a notification that is private to River. This fails if River stops understanding it.
func TestAWakeStartsAJobWithoutAPoll(t *testing.T) {
	t.Parallel()
	w := startConsumer(t, "")
	w.insert(t, w.queue, "woken")
	w.queue.Wake("node")
	expect(t, w.started, "woken")
}
