// Package operation is the flow of a squad's operation: classify, provision and
// launch, and remind the agent once if it has not completed.
package operation

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	stageClassify = "classify"
	stageLaunch   = "launch"
	stageRemind   = "remind"

	stateVersion = 1
)

// Flow runs the stages of one operation.
type Flow struct {
	Tools                squad.Tools
	Classifier, Operator config.ResolvedRole
	// Catalog describes the runtimes.
	Catalog config.Catalog
}

var _ flow.Flow = Flow{}

// Track returns the stages to show for an operation that is at the given one, and its place among them.
func Track(stage string) (track []string, position int) {
	track = []string{stageClassify, stageLaunch}
	if stage == stageRemind {
		track = append(track, stageRemind)
	}
	return track, max(slices.Index(track, stage), 0)
}

type state struct {
	Version int `json:"version"`
	// Context is what the agent is told of the choice of its squad, and of earlier operations.
	Context string `json:"context,omitempty"`
	// Steering is all that people have added to the brief.
	Steering []string `json:"steering,omitempty"`
	// Session is the agent's session from the launch, and Shortfall says what the launch left undone.
	// The reminder uses both.
	Session   string `json:"session,omitempty"`
	Shortfall string `json:"shortfall,omitempty"`
}

type step struct {
	Flow
	run   flow.Run
	state state
}

// First implements [flow.Flow].
func (Flow) First() string { return stageClassify }

// Step implements [flow.Flow].
func (f Flow) Step(ctx context.Context, run flow.Run) (outcome flow.Outcome, err error) {
	s := &step{Flow: f, run: run, state: state{Version: stateVersion}}
	if err := flow.ReadState(run.State, stateVersion, &s.state); err != nil {
		return outcome, err
	}
	s.state.Steering = append(s.state.Steering, run.Steering...)
	if run.Answer != "" {
		s.state.Steering = append(s.state.Steering, run.Answer)
	}
	if run.Stage == stageClassify {
		outcome, err = s.classify(ctx)
	} else {
		outcome, err = s.launch(ctx)
	}
	if err == nil {
		outcome.State, err = json.Marshal(s.state)
	}
	return outcome, err
}

func fail(code task.ReasonCode, format string, args ...any) flow.Outcome {
	return flow.Outcome{
		Kind: flow.FailTask, Summary: "failed", Reason: task.Reason{Code: code, Text: fmt.Sprintf(format, args...)},
	}
}

func callOf(role config.ResolvedRole, request agent.Request) flow.AgentCall {
	request.Model, request.Timeout, request.Silence = role.Model, role.Timeout, role.Silence
	return flow.AgentCall{Adapter: role.Adapter, Request: request}
}

//go:embed prompts/*.md.tmpl
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"quote": flow.Quote, "line": markdown.Line}
	return template.Must(template.New("").Funcs(funcs).ParseFS(promptFiles, "prompts/*.md.tmpl"))
})

func render[Input classifyInput | protocolInput | launchInput](name string, input Input) (string, error) {
	var text strings.Builder
	err := prompts().ExecuteTemplate(&text, name+".md.tmpl", input)
	return text.String(), err
}
