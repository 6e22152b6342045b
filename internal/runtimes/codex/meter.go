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
	record *harness.Follower

	soFar agent.Result
}

// newMeter skips what earlier calls have recorded.
func newMeter(site harness.Site, req agent.Request) *meter {
	m := &meter{soFar: agent.Result{Model: req.Model}}
	m.record = site.Follow(rolloutPattern, m.read)
	m.record.Skip()
	return m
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
		m.soFar.Model = cmp.Or(record.Payload.Model, m.soFar.Model)
	case "token_usage_record":
		m.soFar.Usage = m.soFar.Usage.Plus(record.Payload.Usage.since(tokenCounts{}))
	}
}
