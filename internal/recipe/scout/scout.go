// Package scout asks an agent for a recipe, where the one that was detected cannot run.
package scout

import (
	_ "embed"
	"encoding/json"
	"strings"
	"text/template"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Role is the agent's role, and the name of its stage.
const Role = "scout"

const schema = `{"type":"object","additionalProperties":false,"required":["setup","test","reason"],` +
	`"properties":{"setup":{"type":"string"},"test":{"type":"string"},"reason":{"type":"string"}}}`

// maxFieldBytes bounds each part of a proposal, which a person must be able to read whole.
const maxFieldBytes = 1000

//go:embed prompt.md.tmpl
var promptText string

// Proposal is a setup and a test command. It is stored as JSON.
type Proposal struct {
	Setup  string `json:"setup,omitempty"`
	Test   string `json:"test,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Attempt is a proposal that did not work. It is stored as JSON.
type Attempt struct {
	Proposal
	Failure string `json:"failure"`
}

// Request returns the call that asks for a proposal other than those that have failed.
func Request(failed []Attempt) (agent.Request, error) {
	parsed, err := template.New(Role).Funcs(template.FuncMap{"quote": flow.Quote}).Parse(promptText)
	if err != nil {
		return agent.Request{}, err
	}
	var prompt strings.Builder
	err = parsed.Execute(&prompt, failed)
	return agent.Request{
		Role: Role, Iteration: len(failed), Prompt: prompt.String(), ReadOnly: true, Schema: json.RawMessage(schema),
	}, err
}

// Read returns the proposal in a reply, or else what is wrong with the reply. A proposal without a Test gives up.
func Read(reply agent.Result) (proposal Proposal, flaw string) {
	if json.Unmarshal(flow.FinalObject(reply), &proposal) != nil || proposal == (Proposal{}) {
		return Proposal{}, "The reply did not end with the JSON object that was asked for."
	}
	if len(proposal.Setup) > maxFieldBytes || len(proposal.Test) > maxFieldBytes {
		return Proposal{}, "A command was over 1,000 bytes long."
	}
	proposal.Setup, proposal.Test = strings.TrimSpace(proposal.Setup), strings.TrimSpace(proposal.Test)
	proposal.Reason = flow.Clip(proposal.Reason, maxFieldBytes)
	return proposal, ""
}
