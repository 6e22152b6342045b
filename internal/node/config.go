package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/relocate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Config returns the config that is in force.
func (n *Node) Config() *config.Config { return n.config.Load().Config }

// UseConfig replaces the node's own config. A running task gets it with its next stage.
func (n *Node) UseConfig(cfg *config.Config) {
	n.setConfig(cfg)
	n.engine.Wake()
}

// Reload is [Node.UseConfig] and [Node.Adopt], for a daemon.
func (n *Node) Reload(ctx context.Context, cfg *config.Config) error {
	n.setConfig(cfg)
	defer n.engine.Wake()
	if err := n.Adopt(ctx); err != nil {
		return err
	}
	return n.Outbox.RecoverJobs(ctx)
}

// Adopt has all that waited for a person's repair tried again. If the node leads, its config also becomes the one
// that commands act on. A daemon calls it as it starts, and as it becomes the leader.
func (n *Node) Adopt(ctx context.Context) error {
	if err := n.followMovedProjects(ctx); err != nil {
		return err
	}
	cfg := n.Config()
	confined := engine.Confinement(cfg) // this starts a process, so it is done outside the transaction
	return n.engine.Update(ctx, func(tx *engine.Txn) error {
		if err := n.Member.Redescribe(ctx, tx.Tx); err != nil {
			return err
		}
		leads, err := n.Member.Leads(ctx, tx.Tx)
		if err != nil {
			return err
		}
		if leads {
			if err := tx.AdoptConfig(ctx, cfg, confined); err != nil {
				return err
			}
			if err := forgetProblemsOfUnused(ctx, tx, cfg); err != nil {
				return err
			}
		}
		return tx.RetryWhatWaited(ctx)
	})
}

// forgetProblemsOfUnused clears the problems of runtimes and origins that cfg no longer names. A problem is otherwise
// cleared by the next use that works, and they will have none.
func forgetProblemsOfUnused(ctx context.Context, tx *engine.Txn, cfg *config.Config) error {
	conditions, err := tx.Conditions(ctx)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		subject := condition.Subject
		project, isOrigin := strings.CutPrefix(subject, executor.OriginPrefix)
		isGone := isOrigin &&
			!slices.ContainsFunc(cfg.AllowedProjects(), func(allowed config.Project) bool { return allowed.Name == project })
		// A workflow or a squad may still use such a runtime, so the end of its rate limit is kept.
		isUnused := slices.Contains(cfg.AdapterNames(), subject) && !slices.Contains(cfg.AdaptersInUse(), subject) &&
			condition.Code != task.ReasonRateLimited
		if !isGone && !isUnused {
			continue
		}
		if err := tx.ClearCondition(ctx, subject); err != nil {
			return err
		}
	}
	return nil
}

// followMovedProjects gives what is stored of a project to the path at which the config now has its checkout.
// Among several machines, only the leader's config counts.
func (n *Node) followMovedProjects(ctx context.Context) error {
	moves, err := relocate.Find(ctx, n.engine, n.Machine.Workspaces, n.Config())
	if err != nil || len(moves) == 0 {
		return err
	}
	return n.engine.Update(ctx, func(tx *engine.Txn) error {
		leads, err := n.Member.Leads(ctx, tx.Tx)
		if err != nil || (!leads && n.Member.HasPeers()) {
			return err
		}
		for _, move := range moves {
			if err := move.Apply(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// describedConfig is a config with what the cluster is told of a node that runs on it.
type describedConfig struct {
	*config.Config
	node store.Node
}

func (n *Node) setConfig(cfg *config.Config) {
	configured, _ := json.Marshal(engine.Configured(cfg)) // the settings store it as JSON too
	host, _ := os.Hostname()                              // without one there is no site, and only messages lack a name
	n.config.Store(&describedConfig{Config: cfg, node: store.Node{
		Name: cmp.Or(cfg.Node.Name, host), Daemon: n.opts.Role == scheduler.Daemon,
		MaxConcurrent: int(cfg.Node.MaxConcurrentTasks), Config: fmt.Sprintf("%.8x", sha256.Sum256(configured)),
	}})
}

func (n *Node) describe() store.Node { return n.config.Load().node }
