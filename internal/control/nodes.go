package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
)

// Node is a process that drives runs on a shared database.
type Node struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	PID  int    `json:"pid"`
	// Daemon is false for a node that works only on its own orders. Leader marks the node that talks to the services.
	Daemon bool `json:"daemon"`
	Leader bool `json:"leader"`
	// Here says that the node uses this data directory.
	Here bool `json:"here"`
	// Running has the ids of the node's tasks. MaxConcurrentTasks is absent if it has no limit of its own.
	Running            []string `json:"running"`
	MaxConcurrentTasks int      `json:"maxConcurrentTasks,omitempty"`
	// ConfigDiffers says that the node's projects, limits or destinations differ from the leader's.
	ConfigDiffers bool `json:"configDiffers"`
}

func (s *Service) nodes(ctx context.Context) ([]Node, error) {
	living, err := s.engine.Cluster.Nodes(ctx)
	if len(living) == 0 {
		return nil, err
	}
	held, heldErr := s.store.HeldTasks(ctx)
	leader := slices.IndexFunc(living, func(n store.Node) bool { return n.ID == store.Leader(living) })
	nodes := make([]Node, len(living))
	for i, n := range living {
		nodes[i] = Node{
			ID: n.ID, Name: n.Name, PID: n.PID, Daemon: n.Daemon, Leader: i == leader, Here: n.Site == s.store.Site(),
			Running: []string{}, MaxConcurrentTasks: n.MaxConcurrent,
			ConfigDiffers: n.Daemon && n.Config != living[leader].Config,
		}
		for j := range held {
			if held[j].Node == n.ID {
				nodes[i].Running = append(nodes[i].Running, held[j].ID)
			}
		}
	}
	return nodes, errors.Join(err, heldErr)
}

func (n Node) String() string {
	facts := []string{fmt.Sprint("pid ", n.PID)}
	if n.Here {
		facts = append(facts, "this machine")
	}
	if n.Leader {
		facts = append(facts, "leader")
	} else if !n.Daemon {
		facts = append(facts, "not a daemon")
	}
	text := fmt.Sprintf("Node %s (%s): %d", n.Name, strings.Join(facts, ", "), len(n.Running))
	if n.MaxConcurrentTasks > 0 {
		text += fmt.Sprint(" of ", n.MaxConcurrentTasks)
	}
	text += " running"
	if len(n.Running) > 0 {
		text += ": " + strings.Join(n.Running, ", ")
	}
	if n.ConfigDiffers {
		text += ". Its config differs from the leader's; give them the same projects and limits."
	}
	return text
}
