package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/openswarm/openswarm/internal/store"
)

// fetchCooldown is the least that River allows. Within it, River also drops the notifications of inserts.
const fetchCooldown = time.Millisecond

// maxListed is the most jobs that River lists at once.
const maxListed = 10_000

// Queue is River on one database. Any process may add jobs to it, and a node also works them.
type Queue struct {
	store    *store.Store
	inserter func() (*river.Client[*sql.Tx], error)
	consumer atomic.Pointer[Consumer]
	// pollInterval, if set, replaces the driver's.
	pollInterval time.Duration
}

// New returns the queue of a database.
func New(db *store.Store) *Queue {
	return &Queue{store: db, inserter: sync.OnceValues(func() (*river.Client[*sql.Tx], error) {
		config := &river.Config{FetchCooldown: fetchCooldown, Logger: slog.New(slog.DiscardHandler)}
		return river.NewClient(db.InsertDriver(), config)
	})}
}

// Wake has this process's consumer, if it has one, fetch from the named queues now.
func (q *Queue) Wake(queues ...string) {
	if consumer := q.consumer.Load(); consumer != nil {
		consumer.driver.Wake(queues...)
	}
}

// Txn changes jobs within a transaction of the store's.
type Txn struct {
	queue *Queue
	tx    *sql.Tx
	// Filled names the queues that have gained work. Wake them after the commit.
	Filled []string
}

// In returns the access to jobs within tx.
func (q *Queue) In(tx *store.Tx) *Txn { return &Txn{queue: q, tx: tx.SQL} }

// InsertRun adds the job of a run to a node's queue, and returns its id. The job has one attempt: what follows
// a failure is for the reaper and for admission to decide.
func (t *Txn) InsertRun(ctx context.Context, node string, args RunArgs) (int64, error) {
	client, err := t.queue.inserter()
	if err != nil {
		return 0, err
	}
	inserted, err := client.InsertTx(ctx, t.tx, args, &river.InsertOpts{Queue: node, MaxAttempts: 1})
	if err != nil {
		return 0, err
	}
	t.Filled = append(t.Filled, node)
	return inserted.Job.ID, nil
}

// Insert adds a job with the options that its arguments give.
func (t *Txn) Insert(ctx context.Context, args river.JobArgs) error {
	client, err := t.queue.inserter()
	if err != nil {
		return err
	}
	inserted, err := client.InsertTx(ctx, t.tx, args, nil)
	if err != nil {
		return err
	}
	if !inserted.UniqueSkippedAsDuplicate {
		t.Filled = append(t.Filled, inserted.Job.Queue)
	}
	return nil
}

// Interrupt cancels the context of a running job, on whichever node it runs. A job that has yet to start is left
// alone, so that its worker still gets to clean up. Only PostgreSQL carries the notification at once.
func (t *Txn) Interrupt(ctx context.Context, jobID int64) error {
	job, err := t.get(ctx, jobID)
	if err != nil || job == nil || job.State != rivertype.JobStateRunning {
		return err
	}
	return t.cancel(ctx, jobID)
}

// Abandon ends a job whose worker is gone. River's own rescuer would wait for the job's timeout, and until then
// no unique job could take its place. The job is not requeued, since its old owner could then complete it.
func (t *Txn) Abandon(ctx context.Context, jobID int64) error {
	job, err := t.get(ctx, jobID)
	if err != nil || job == nil {
		return err
	}
	if job.State != rivertype.JobStateRunning {
		return t.cancel(ctx, jobID)
	}
	now := time.Now()
	executor := t.queue.store.InsertDriver().UnwrapExecutor(t.tx)
	_, err = executor.JobSetStateIfRunningMany(ctx, &riverdriver.JobSetStateIfRunningManyParams{
		ID: []int64{jobID}, State: []rivertype.JobState{rivertype.JobStateCancelled}, FinalizedAt: []*time.Time{&now},
		Attempt: []*int{nil}, ErrData: [][]byte{nil}, ScheduledAt: []*time.Time{nil},
		MetadataDoMerge: []bool{false}, MetadataUpdates: [][]byte{nil},
	})
	return err
}

// Hurry makes a job that waits for its time available now.
func (t *Txn) Hurry(ctx context.Context, job *rivertype.JobRow) error {
	client, err := t.queue.inserter()
	if err != nil {
		return err
	}
	t.Filled = append(t.Filled, job.Queue)
	_, err = client.JobRetryTx(ctx, t.tx, job.ID)
	return err
}

// IsCurrent reports whether the attempt that a worker was given is still the job's running one.
func (t *Txn) IsCurrent(ctx context.Context, attempt *rivertype.JobRow) (bool, error) {
	job, err := t.get(ctx, attempt.ID)
	if err != nil || job == nil {
		return false, err
	}
	return job.State == rivertype.JobStateRunning && job.AttemptedAt.Equal(*attempt.AttemptedAt), nil
}

// Deliveries returns the unfinished jobs of a destination, by their tasks.
func (t *Txn) Deliveries(ctx context.Context, to store.Destination) (map[string]*rivertype.JobRow, error) {
	client, err := t.queue.inserter()
	if err != nil {
		return nil, err
	}
	wanted := river.NewJobListParams().Queues(ForDestination(to)).States(unfinished...).First(maxListed)
	listed, err := client.JobListTx(ctx, t.tx, wanted)
	if err != nil {
		return nil, err
	}
	jobs := make(map[string]*rivertype.JobRow, len(listed.Jobs))
	for _, job := range listed.Jobs {
		var args DeliverArgs
		if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
			return nil, fmt.Errorf("read job %d: %w", job.ID, err)
		}
		jobs[args.Task] = job
	}
	return jobs, nil
}

// Complete ends a job together with the transaction. ctx must come from the job's worker.
func Complete[Args river.JobArgs](ctx context.Context, t *Txn, job *river.Job[Args]) error {
	_, err := river.JobCompleteTx[*store.QueueDriver](ctx, t.tx, job)
	return err
}

// get returns nil for a job that River has deleted.
func (t *Txn) get(ctx context.Context, jobID int64) (*rivertype.JobRow, error) {
	client, err := t.queue.inserter()
	if err != nil {
		return nil, err
	}
	job, err := client.JobGetTx(ctx, t.tx, jobID)
	if errors.Is(err, rivertype.ErrNotFound) {
		return nil, nil //nolint:nilnil // See above.
	}
	return job, err
}

func (t *Txn) cancel(ctx context.Context, jobID int64) error {
	client, err := t.queue.inserter()
	if err != nil {
		return err
	}
	_, err = client.JobCancelTx(ctx, t.tx, jobID)
	return err
}
