package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/disk"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// subjectDisk names the disk of a data directory, among the problems.
func subjectDisk(site string) string { return strings.TrimSpace("disk " + site) }

// diskIsLow wants a tenth more before it lifts a hold, or a disk at the limit would alert again and again.
// A disk that cannot be measured holds nothing.
func (n *Node) diskIsLow() bool {
	wanted := n.Config().Node.MinFreeDiskMB
	if n.heldByDisk {
		wanted += wanted / 10
	}
	free, err := disk.FreeMB(n.engine.home)
	return err == nil && free < wanted
}

// watchDisks notes in the crew which disks are low. Only a daemon records that of its own:
// a data directory may have several other nodes, whose configs differ.
func (a *admission) watchDisks(ctx context.Context) error {
	conditions, err := a.Conditions(ctx)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		inUse := slices.ContainsFunc(a.crew.nodes, func(n store.Node) bool { return subjectDisk(n.Site) == condition.Subject })
		if condition.Code == task.ReasonLowDisk && inUse {
			a.crew.lowDisks[condition.Subject] = condition.Reason
		} else if condition.Code == task.ReasonLowDisk {
			err = errors.Join(err, a.ClearCondition(ctx, condition.Subject))
		}
	}

	n, own := a.node, subjectDisk(a.crew.self.Site)
	var problem task.Reason
	if n.heldByDisk = n.diskIsLow(); n.heldByDisk {
		problem = because(task.ReasonLowDisk, "The disk of %s on %s has less than %d MB free (node.minFreeDiskMb), so new runs wait. They start by themselves once there is room.",
			n.engine.home, n.name(), n.Config().Node.MinFreeDiskMB)
	}
	recorded := a.crew.lowDisks[own]
	switch a.crew.lowDisks[own] = problem; {
	case !n.opts.Daemon, sameReason(recorded, problem):
		return err
	case n.heldByDisk:
		return errors.Join(err, a.noteProblem(ctx, own, problem))
	}
	return errors.Join(err, a.ClearCondition(ctx, own))
}

// withRoomOnDisk returns those of the nodes that may start t, whose files are at site, or else why none may.
// A run that has begun goes on, and so does one that a person watches, but neither moves to a low disk if it can help it.
func (c *crew) withRoomOnDisk(t *store.Task, site string, nodes []store.Node) ([]store.Node, task.Reason) {
	goesOn := t.Progress.RunID != 0 || t.Attendant != ""
	roomy := slices.DeleteFunc(slices.Clone(nodes), func(n store.Node) bool {
		return c.lowDisks[subjectDisk(n.Site)].Code != "" && (!goesOn || n.Site != site)
	})
	switch {
	case len(roomy) > 0:
		return roomy, task.Reason{}
	case goesOn:
		return nodes, task.Reason{}
	}
	return nil, c.lowDisks[subjectDisk(nodes[0].Site)]
}
