package scheduler

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/disk"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// diskSubject names the disk of a data directory, as the subject of a condition.
func diskSubject(site string) string { return strings.TrimSpace("disk " + site) }

// measureDisk reports whether the data directory's disk is low. A disk that was low needs a tenth more than the
// limit, or one right at the limit would alert again and again. A disk that cannot be measured is not low.
func (s *Scheduler) measureDisk() bool {
	wanted := s.Config().Node.MinFreeDiskMB
	if s.diskIsLow {
		wanted += wanted / 10
	}
	free, err := disk.FreeMB(s.Engine.Home)
	return err == nil && free < wanted
}

// watchDisks finds out which disks are low. Only a daemon records the state of its own disk,
// since a data directory may have several other nodes, whose configs differ.
func (r *round) watchDisks(ctx context.Context) error {
	if err := r.readLowDisks(ctx); err != nil {
		return err
	}
	s, self := r.scheduler, r.view.Self
	s.diskIsLow = s.measureDisk()
	var problem task.Reason
	if s.diskIsLow {
		problem = task.Reasonf(task.ReasonLowDisk, "The disk of %s on %s has less than %d MB free (node.minFreeDiskMb), "+
			"so new runs wait. They start by themselves once there is room.", s.Engine.Home, self.Name, r.cfg.Node.MinFreeDiskMB)
	}
	recorded := r.lowDisks[self.Site]
	r.lowDisks[self.Site] = problem
	switch {
	case s.Role != Daemon, recorded.Equal(problem):
		return nil
	case s.diskIsLow:
		return r.tx.ReportProblem(ctx, diskSubject(self.Site), problem)
	}
	return r.tx.ClearCondition(ctx, diskSubject(self.Site))
}

// readLowDisks reads the disks that are on record as low, and forgets the disks of sites that have no node.
func (r *round) readLowDisks(ctx context.Context) error {
	conditions, err := r.tx.Conditions(ctx)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		if condition.Code != task.ReasonLowDisk {
			continue
		}
		user := slices.IndexFunc(r.view.Nodes, func(node store.Node) bool {
			return diskSubject(node.Site) == condition.Subject
		})
		if user >= 0 {
			r.lowDisks[r.view.Nodes[user].Site] = condition.Reason
		} else if err := r.tx.ClearCondition(ctx, condition.Subject); err != nil {
			return err
		}
	}
	return nil
}

// withRoomOnDisk filters nodes down to the nodes that may start t, whose files are at site.
// If none may, it returns why. A run that has begun goes on, and so does a run in the foreground,
// but neither moves to a low disk if there is any other.
func (r *round) withRoomOnDisk(t *store.Task, site string, nodes []store.Node) ([]store.Node, task.Reason) {
	goesOn := t.Progress.RunID != 0 || t.ForegroundNode != ""
	roomy := slices.DeleteFunc(slices.Clone(nodes), func(node store.Node) bool {
		staysPut := goesOn && node.Site == site
		return r.lowDisks[node.Site].Code != "" && !staysPut
	})
	switch {
	case len(roomy) > 0:
		return roomy, task.Reason{}
	case goesOn:
		return nodes, task.Reason{}
	}
	return nil, r.lowDisks[nodes[0].Site]
}
