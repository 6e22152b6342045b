// Package builtin is the one list of the services, runtimes, gates and kinds of task that OpenSwarm is built with.
// No other package imports an adapter. CONTRIBUTING.md says how to add one.
package builtin

import (
	"github.com/openswarm/openswarm/internal/chatops/discord"
	"github.com/openswarm/openswarm/internal/codehost/github"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/forge/gitea"
	"github.com/openswarm/openswarm/internal/gate/markers"
	"github.com/openswarm/openswarm/internal/kind/followup"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/kind/pair"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/kind/replay"
	"github.com/openswarm/openswarm/internal/kind/workflow"
	"github.com/openswarm/openswarm/internal/notify/desktop"
	openclawnotifier "github.com/openswarm/openswarm/internal/notify/openclaw"
	"github.com/openswarm/openswarm/internal/notify/slack"
	"github.com/openswarm/openswarm/internal/notify/webhook"
	"github.com/openswarm/openswarm/internal/runtimes/claude"
	"github.com/openswarm/openswarm/internal/runtimes/codex"
	"github.com/openswarm/openswarm/internal/runtimes/command"
	"github.com/openswarm/openswarm/internal/runtimes/copilot"
	"github.com/openswarm/openswarm/internal/runtimes/gemini"
	"github.com/openswarm/openswarm/internal/runtimes/openclaw"
	"github.com/openswarm/openswarm/internal/tracker/linear"
)

// Integrations returns the list. Its order is the one in which people see them, and in which a default is chosen.
func Integrations() []config.Integration {
	return []config.Integration{
		linear.Spec(),
		discord.Spec(),
		github.Spec(),
		gitea.Spec(),

		slack.Spec(),
		webhook.Spec(),
		desktop.Spec(),
		openclawnotifier.Spec(),

		claude.Spec(),
		codex.Spec(),
		gemini.Spec(),
		copilot.Spec(),
		openclaw.Spec(),
		command.Spec(),

		markers.Rule(),

		// A task is of the first kind that handles it, and pair handles any.
		operation.Kind(),
		replay.Kind(),
		repair.Kind(),
		followup.Kind(),
		workflow.Kind(),
		pair.Kind(),
	}
}
