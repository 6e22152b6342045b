package codex

import (
	"cmp"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// rolloutPattern matches the files in which Codex records its threads, by date.
const rolloutPattern = sessionsFolder + "/*/*/*/rollout-*.jsonl"

// meter follows Codex's own record of the call. Its output names no model, and counts
// tokens only at the end of a turn that succeeds, which no budget could stop.
type meter struct {
	record  *harness.Follower
	onUsage func(agent.Result)

	model string
	usage agent.Usage
}

// newMeter skips what earlier calls have recorded.
func newMeter(site harness.Site, req agent.Request) *meter {
	m := &meter{onUsage: req.OnUsage, model: req.Model}
	m.record = site.Follow(rolloutPattern, m.read)
	m.record.Skip()
	return m
}

func (m *meter) catchUp() {
	before := m.usage
	m.record.CatchUp()
	if m.usage != before && m.onUsage != nil {
		m.onUsage(agent.Result{Model: m.model, Usage: m.usage})
	}
}

func (m *meter) read(line []byte) {
	record := harness.Decode[struct {
		Type    string `json:"type"`
		Payload struct {
			Model string      `json:"model"`
			Usage tokenCounts `json:"usage"`
		} `json:"payload"`
	}](line)
	switch record.Type {
	case "turn_context":
		m.model = cmp.Or(record.Payload.Model, m.model)
	case "token_usage_record":
		m.usage = m.usage.Plus(record.Payload.Usage.since(tokenCounts{}))
	}
}
