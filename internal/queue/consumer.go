package queue

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"

	"github.com/openswarm/openswarm/internal/store"
)

// retryInterval is the pause before a queue that could not be opened is tried again.
const retryInterval = time.Second

// ConsumerOptions are the options of [Queue.NewConsumer].
type ConsumerOptions struct {
	// Node is the node's id, which is also the name of its own queue.
	Node    string
	Logger  *zap.Logger
	Workers *river.Workers
	// Maintains enters the node in River's election. The winner inserts the Periodic jobs, and deletes old ones.
	Maintains bool
	Periodic  []*river.PeriodicJob
}

// Consumer works the jobs of one node: always those in its own queue, and others for as long as [Consumer.Work] runs.
type Consumer struct {
	opts    ConsumerOptions
	driver  *store.QueueDriver
	client  *river.Client[*sql.Tx]
	started chan struct{}
	waking  sync.WaitGroup

	mu   sync.Mutex
	open []string
}

// NewConsumer returns this process's consumer. The caller must close it.
func (q *Queue) NewConsumer(ctx context.Context, opts ConsumerOptions) (*Consumer, error) {
	driver, err := q.store.OpenQueueDriver(ctx)
	if err != nil {
		return nil, fmt.Errorf("set up the queue: %w", err)
	}
	errorsOnly := opts.Logger.WithOptions(zap.IncreaseLevel(zap.ErrorLevel)).Core()
	config := &river.Config{
		ID:      opts.Node,
		Logger:  slog.New(zapslog.NewHandler(errorsOnly, zapslog.AddStacktraceAt(slog.LevelError+1))),
		Workers: opts.Workers,
		// Admission is what bounds a node's own queue.
		Queues:                 map[string]river.QueueConfig{opts.Node: {MaxWorkers: river.QueueNumWorkersMax}},
		FetchCooldown:          fetchCooldown,
		FetchPollInterval:      cmp.Or(q.pollInterval, driver.PollInterval),
		JobTimeout:             30 * time.Second,
		RescueStuckJobsAfter:   time.Minute,
		LeaderElectionDisabled: !opts.Maintains,
	}
	if opts.Maintains {
		config.PeriodicJobs = opts.Periodic
	}
	client, err := river.NewClient(riverdriver.Driver[*sql.Tx](driver), config)
	if err != nil {
		driver.Close()
		return nil, fmt.Errorf("set up the queue: %w", err)
	}
	consumer := &Consumer{opts: opts, driver: driver, client: client, started: make(chan struct{})}
	consumer.open = []string{opts.Node}
	q.consumer.Store(consumer)
	return consumer, nil
}

// Start begins to work jobs, under ctx. It may be called again after an error.
func (c *Consumer) Start(ctx context.Context) error {
	if err := c.client.Start(ctx); err != nil {
		return fmt.Errorf("start the queue: %w", err)
	}
	// River closes the subscription when the client stops.
	postponed, _ := c.client.Subscribe(river.EventKindJobSnoozed, river.EventKindJobFailed)
	c.waking.Go(func() {
		for event := range postponed {
			time.AfterFunc(time.Until(event.Job.ScheduledAt), func() { c.driver.Wake(event.Job.Queue) })
		}
	})
	close(c.started)
	return nil
}

// WakeAll has the consumer fetch from every queue that it works.
func (c *Consumer) WakeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.driver.Wake(c.open...)
}

// Work takes up to concurrency jobs at a time from a queue, until ctx ends. It returns once those jobs have returned.
func (c *Consumer) Work(ctx context.Context, queue string, concurrency int) {
	select {
	case <-c.started:
	case <-ctx.Done():
		return
	}
	c.mu.Lock()
	c.open = append(c.open, queue)
	c.mu.Unlock()

	for ctx.Err() == nil {
		var retry <-chan time.Time
		if err := c.client.Queues().Add(queue, river.QueueConfig{MaxWorkers: concurrency}); err != nil {
			c.opts.Logger.Error("cannot open a queue; trying again", zap.String("queue", queue), zap.Error(err))
			retry = time.After(retryInterval)
		}
		select {
		case <-ctx.Done():
		case <-retry:
		}
		// River also keeps a queue that it could not start. Removal fails only for one that it does not have.
		_ = c.client.Queues().Remove(context.WithoutCancel(ctx), queue)
	}

	c.mu.Lock()
	c.open = slices.DeleteFunc(c.open, func(name string) bool { return name == queue })
	c.mu.Unlock()
}

// CloseOwnQueue stops fetching from the node's own queue, and waits for the jobs that it has taken from there.
func (c *Consumer) CloseOwnQueue(ctx context.Context) error {
	if err := c.client.Queues().Remove(ctx, c.opts.Node); err != nil {
		return fmt.Errorf("stop the queue: %w", err)
	}
	return nil
}

// Close stops the consumer, if it has started, and waits for its jobs until ctx ends.
func (c *Consumer) Close(ctx context.Context) error {
	if err := c.client.Stop(ctx); err != nil {
		return fmt.Errorf("stop the queue: %w", err)
	}
	c.waking.Wait()
	c.driver.Close()
	return nil
}
