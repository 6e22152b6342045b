package replay

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/evalstore"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// Start stores a new eval with the keys of its cases, or the changes to one that was begun before. It then makes a replay
// for each slot that has none that is judged or under way.
func Start(ctx context.Context, e *engine.Engine, wanted evalstore.Eval, keys []evalstore.Key) (id string, err error) {
	err = e.Update(ctx, func(tx *engine.Txn) error {
		stored := wanted
		if stored.ID == "" {
			stored.CreatedAt = tx.Now
		}
		if err := evalstore.Save(ctx, tx.Tx, &stored); err != nil {
			return err
		}
		for i, key := range keys {
			key.Case.Title, key.Case.Body = tx.Secrets.Clean(key.Case.Title), tx.Secrets.Clean(key.Case.Body)
			if err := evalstore.AddCase(ctx, tx.Tx, stored.ID, i, key.Case, key.Hidden); err != nil {
				return err
			}
		}
		id = stored.ID
		return fillSlots(ctx, tx, stored)
	})
	return id, err
}

// fillSlots queues the arms of one case next to each other, so that an eval which is cut short still has pairs.
func fillSlots(ctx context.Context, tx *engine.Txn, e evalstore.Eval) error {
	cases, err := evalstore.Cases(ctx, tx.Queries, e.ID)
	if err != nil {
		return err
	}
	earlier, err := evalstore.Replays(ctx, tx.Queries, e.ID)
	if err != nil {
		return err
	}
	filled := map[eval.Slot]bool{}
	for _, replay := range earlier {
		filled[replay.Slot] = eval.ReplayOf(replay.Slot, replay.Task, replay.Record, agent.Usage{}).Outcome != eval.Unjudged
	}
	made := len(earlier)
	for repeat := 1; repeat <= e.Repeats; repeat++ {
		for _, c := range cases {
			for _, arm := range e.Arms {
				slot := eval.Slot{Case: c.ID, Arm: arm.Name, Repeat: repeat}
				if filled[slot] {
					continue
				}
				made++
				t := newTask(e, fmt.Sprintf("%s.%d", e.ID, made), c, arm)
				t.Approval.OrderedAt = tx.Now
				if err := tx.Create(ctx, &t, c.Text()); err != nil {
					return err
				}
				if err := evalstore.AddReplay(ctx, tx.Tx, e.ID, t.ID, slot); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func newTask(e evalstore.Eval, id string, c evalstore.Case, arm config.Arm) store.Task {
	return store.Task{
		Task: task.Task{ID: id, Source: task.FromEval, Project: e.Project, Path: e.Path}, Rank: engine.RankReplay,
		Options: store.RunOptions{
			Site: c.Site, Replay: store.Replay{Eval: e.ID, Base: c.Base, Arm: arm, HasDecayed: len(c.FailsAnyway) > 0},
			NoLessons: arm.NoLessons, LessonsBefore: c.BaseTime,
		},
	}
}

// Cancel gives up every replay of an eval that has not ended.
func Cancel(ctx context.Context, e *engine.Engine, id, by string) error {
	reason := task.Reasonf(task.ReasonCancelled, "Cancelled by %s.", by)
	return e.Update(ctx, func(tx *engine.Txn) error {
		return giveUp(ctx, tx, id, reason, func(*store.Task) bool { return true })
	})
}

func giveUp(ctx context.Context, tx *engine.Txn, evalID string, reason task.Reason, chosen func(*store.Task) bool) error {
	replays, err := evalstore.Replays(ctx, tx.Queries, evalID)
	if err != nil {
		return err
	}
	for _, replay := range replays {
		if replay.Task.Status.Ended() {
			continue
		}
		t, err := tx.Task(ctx, replay.Task.ID)
		if err == nil && chosen(&t) {
			err = tx.GiveUp(ctx, &t, task.Cancelled, reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
