package gatekeeper

import (
	"cmp"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/store"
)

// A task's gates only ever tighten, until a person begins it anew. A gate that the config turns on applies from the
// next stage, and one that it turns off stays on. Another command for a gate takes over with the next run, or when
// a person resumes the task.

// tighten returns gates with all that the config demands added.
func tighten(gates store.Gates, project config.Project, roles config.ResolvedRoles) store.Gates {
	gates.Tester = gates.Tester || roles.Tester.Enabled
	gates.Reviewer = gates.Reviewer || roles.Reviewer.Enabled
	gates.Proof = config.StricterProof(gates.Proof, project.Proof)
	gates.ProtectedPaths = slices.Clone(gates.ProtectedPaths)
	for _, pattern := range project.ProtectedPaths {
		if !slices.Contains(gates.ProtectedPaths, pattern) {
			gates.ProtectedPaths = append(gates.ProtectedPaths, pattern)
		}
	}
	return gates
}

// recipeForNextRun returns the config's recipe,
// plus every gate of the last run that the config has dropped or loosened.
func recipeForNextRun(last, configured config.Recipe) config.Recipe {
	next := configured
	if next.Test == "" && last.Test != "" {
		next.Test, next.Setup = last.Test, cmp.Or(next.Setup, last.Setup)
	}
	if next.Services == nil {
		next.Services = last.Services
	}
	next.Checks = withChecks(next.Checks, last.Checks)
	if last.RedBase == config.RedBaseHold {
		next.RedBase = last.RedBase
	}
	return next
}

// recipeWithinRun returns a run's recipe with the gates that the config has added. inForce is all that the run has
// so far, from any origin.
func recipeWithinRun(kept, configured config.Recipe, inForce recipe.Steps) config.Recipe {
	if len(inForce.SuitesWithTests()) == 0 && configured.Test != "" {
		kept.Setup, kept.Test, kept.Services = configured.Setup, configured.Test, configured.Services
	}
	// A list of checks in the config replaces the checks from any other origin,
	// so the config's first list has to wait for the next run.
	if kept.Checks != nil || len(inForce.Checks) == 0 {
		kept.Checks = withChecks(kept.Checks, configured.Checks)
	}
	if configured.RedBase == config.RedBaseHold {
		kept.RedBase = configured.RedBase
	}
	kept.Format, kept.Instructions, kept.Teardown = configured.Format, configured.Instructions, configured.Teardown
	return kept
}

// withChecks returns checks, followed by each check in more whose name is new.
func withChecks(checks, more []config.Check) []config.Check {
	for _, added := range more {
		if !slices.ContainsFunc(checks, func(check config.Check) bool { return check.Name == added.Name }) {
			checks = append(slices.Clip(checks), added)
		}
	}
	return checks
}
