// Package engine owns every change to a task. Each change is one transaction, a [Txn], which stores the task's new
// status together with the events that tell of it and the effects that those cause.
//
// The package has the table of allowed transitions, the commands that people give, and the intake of issues. It runs
// nothing itself, and works in any process. Package scheduler decides what starts, and package executor drives it.
package engine

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/task"
)

// Engine changes the tasks of one database.
type Engine struct {
	// Store is for reading. Write through [Engine.Update].
	Store   *store.Store
	Cluster *cluster.Cluster
	Queue   *queue.Queue
	Logs    *tasklog.Logs
	Secrets *redact.Secrets
	// Home is the data directory.
	Home string
	// Now is the clock, which tests replace.
	Now func() time.Time

	kinds  []Kind
	intake intake
}

// New returns the engine for the data directory home, whose database is db.
// A task's kind is the first in kinds that handles the task.
func New(db *store.Store, home string, secrets *redact.Secrets, kinds ...Kind) *Engine {
	return &Engine{
		Store: db, Cluster: cluster.New(db, home), Queue: queue.New(db), Logs: tasklog.New(db, home, secrets),
		Secrets: secrets, Home: home, Now: time.Now, kinds: kinds,
	}
}

// Txn is one transaction, with the methods that change tasks in it. It holds the database's write lock, so what it
// has read stays true. Its code must not use [Engine.Store], which on SQLite would wait for the transaction for ever.
type Txn struct {
	*store.Tx
	// Jobs changes River's jobs in the same transaction.
	Jobs *queue.Txn
	// Settings are as the transaction found them. Save them after a change.
	Settings store.Settings
	Secrets  *redact.Secrets
	// Now is the single timestamp for everything that the transaction does.
	Now time.Time
	// Quiet marks a change that cannot affect what may run, so that no scheduler is woken for it.
	Quiet bool
	// OwnJob is the job of the run that makes the change, if a run makes it. That job need not be told to stop.
	OwnJob int64

	engine *Engine
	// deliveries are the jobs that the transaction's effects need.
	deliveries []queue.DeliverArgs
}

// Update commits a change, and wakes whoever waits for one, in any process.
func (e *Engine) Update(ctx context.Context, apply func(*Txn) error) error {
	tx := &Txn{Secrets: e.Secrets, engine: e}
	err := e.Cluster.Update(ctx, func(storeTx *store.Tx) (cluster.Commit, error) {
		settings, err := storeTx.Settings(ctx)
		if err != nil {
			return cluster.Commit{}, err
		}
		tx.Tx, tx.Jobs, tx.Settings = storeTx, e.Queue.In(storeTx), settings
		tx.Now = e.Now().Truncate(time.Millisecond) // the database keeps no more, and what is read back must be equal
		if err := apply(tx); err != nil {
			return cluster.Commit{}, err
		}
		for _, delivery := range tx.deliveries {
			if err := tx.Jobs.Insert(ctx, delivery); err != nil {
				return cluster.Commit{}, err
			}
		}
		return cluster.Commit{Quiet: tx.Quiet, AddsJobs: len(tx.Jobs.Filled) > 0}, nil
	})
	if err == nil && len(tx.Jobs.Filled) > 0 {
		e.Queue.Wake(tx.Jobs.Filled...)
	}
	return err
}

// UpdateQuietly is [Engine.Update] for a change that cannot affect what may run.
func (e *Engine) UpdateQuietly(ctx context.Context, apply func(*Txn) error) error {
	return e.Update(ctx, func(tx *Txn) error {
		tx.Quiet = true
		return apply(tx)
	})
}

// UpdateTask is [Engine.Update] for one task. It returns the task as it then stands, or a [*RefusalError] if there
// is no such task.
func (e *Engine) UpdateTask(ctx context.Context, id string, apply func(*Txn, *store.Task) error) (store.Task, error) {
	var t store.Task
	err := e.Update(ctx, func(tx *Txn) (err error) {
		t, err = LookUpTask(ctx, tx.Queries, id)
		if err != nil {
			return err
		}
		return apply(tx, &t)
	})
	return t, err
}

// RetryWhileUnavailable repeats a write of work that has been paid for. It waits out a full disk or a database that
// is away, until giveUp is closed. A commit that may have been applied is not repeated.
func RetryWhileUnavailable(giveUp <-chan struct{}, write func() error) error {
	for {
		err := write()
		if !errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrInDoubt) {
			return err
		}
		select {
		case <-giveUp:
			return err
		case <-time.After(cluster.WatchInterval):
		}
	}
}

// IsTransient reports whether err comes of a database that is away, or of a full disk.
// Other programs, such as git, tell of a full disk only in words.
func IsTransient(err error) bool {
	if err == nil {
		return false
	}
	return errors.Is(err, store.ErrUnavailable) || errors.Is(err, proc.ErrLapsed) || errors.Is(err, syscall.ENOSPC) ||
		strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error())
}

// Changed returns a channel that is closed when tasks or settings next change. Take it before reading them.
// Only a node hears of other processes' changes.
func (e *Engine) Changed() <-chan struct{} { return e.Cluster.Changes.Wait() }

// Wake closes the channel of [Engine.Changed], for a change that is not in the database.
func (e *Engine) Wake() { e.Cluster.Changes.Fire() }

// Follow calls handle with each event after the given one, in order, until handle returns false or ctx ends.
// With a taskID, only that task's events count.
func (e *Engine) Follow(ctx context.Context, taskID string, after int64, handle func(task.Event) bool) error {
	for {
		committed := e.Cluster.Commits.Wait()
		events, err := e.eventsAfter(ctx, taskID, after)
		if err != nil && !errors.Is(err, store.ErrUnavailable) {
			return err
		}
		for _, event := range events {
			after = event.ID
			if !handle(event) {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-committed:
		case <-time.After(cluster.RecheckInterval):
		}
	}
}

func (e *Engine) eventsAfter(ctx context.Context, taskID string, after int64) ([]task.Event, error) {
	if taskID == "" {
		return e.Store.EventsAfter(ctx, after)
	}
	return e.Store.EventsOf(ctx, taskID, after)
}
