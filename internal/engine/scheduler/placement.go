package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// firstRefusal is how long a node leaves a task to another node that is better placed.
// That node may be frozen, or unable to start the task.
const firstRefusal = 2 * time.Second

// place returns the node that is to start t, or else why none can. It is the node that has the task's files if that
// has room, and otherwise the least busy.
func (r *round) place(ctx context.Context, t *store.Task) (store.Node, task.Reason, error) {
	files, err := r.locate(ctx, t)
	if err != nil {
		return store.Node{}, task.Reason{}, err
	}
	able, hold := r.nodesAbleToStart(t, files)
	if len(able) == 0 {
		return store.Node{}, hold, nil
	}
	burden := func(node store.Node) int {
		if node.Site == files.Site {
			return -1
		}
		return r.load[node.Site]
	}
	self := r.view.Self
	best := slices.MinFunc(able, func(a, b store.Node) int { return burden(a) - burden(b) })
	if !slices.ContainsFunc(able, func(node store.Node) bool { return node.ID == self.ID }) {
		return best, task.Reason{}, nil
	}
	leftSince := cmp.Or(r.scheduler.last.leftToOthers[t.ID], r.tx.Now)
	if burden(best) == burden(self) || r.tx.Now.Sub(leftSince) >= firstRefusal {
		return self, task.Reason{}, nil
	}
	r.memory.leftToOthers[t.ID] = leftSince
	r.wakeAt(leftSince.Add(firstRefusal))
	return best, task.Reason{}, nil
}

// locate returns where the files of t are. A `run` is pinned to its machine, since no other machine has its checkout.
// So are a person's edits.
func (r *round) locate(ctx context.Context, t *store.Task) (store.SnapshotLocation, error) {
	if t.Options.Site != "" {
		return store.SnapshotLocation{Site: t.Options.Site, Pinned: true}, nil
	}
	if takeover := t.Progress.Takeover; takeover.Submitted != nil {
		return store.SnapshotLocation{Site: takeover.Site, Pinned: true}, nil
	}
	files, err := r.tx.SnapshotLocation(ctx, t.ID)
	files.Site = cmp.Or(files.Site, t.Progress.AskedSite)
	return files, err
}

// nodesAbleToStart returns the nodes that could start t now, or else why there are none.
func (r *round) nodesAbleToStart(t *store.Task, files store.SnapshotLocation) ([]store.Node, task.Reason) {
	able := slices.DeleteFunc(slices.Clone(r.view.Nodes), func(node store.Node) bool {
		isSelf := node.ID == r.view.Self.ID
		if t.ForegroundNode != "" {
			return !isSelf
		}
		startsTasks := node.Daemon || (r.standingIn && isSelf)
		return !startsTasks || (files.Pinned && node.Site != files.Site)
	})
	if len(able) == 0 {
		reason := task.Reasonf(task.ReasonOtherMachine,
			"It can go on only on the machine that has its files, and no daemon runs there. Start one.")
		return nil, reason.Offering(task.Cancel.To("give it up instead", t.ID))
	}
	able, lowDisk := r.withRoomOnDisk(t, files.Site, able)
	if len(able) == 0 {
		return nil, lowDisk
	}
	able = slices.DeleteFunc(able, func(node store.Node) bool { return !r.hasRoom(node) })
	return able, task.Reasonf(task.ReasonConcurrency,
		"Each machine that could run it is at its node.maxConcurrentTasks. It starts when a slot frees.")
}

func (r *round) hasRoom(node store.Node) bool {
	return node.MaxConcurrent == 0 || r.load[node.Site] < node.MaxConcurrent
}
