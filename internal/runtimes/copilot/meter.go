package copilot

import (
	"cmp"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// nanoCreditsPerUSD follows from GitHub's price of a cent for an AI credit.
const nanoCreditsPerUSD = 100e9

// meter follows Copilot CLI's own record of the call, since its output counts no tokens.
type meter struct {
	record *harness.Follower

	soFar   agent.Result
	replied bool
	// cutOff says that the last reply ended at the model's token limit.
	cutOff bool
}

// newMeter skips what earlier calls have recorded.
func newMeter(site harness.Site, req agent.Request) *meter {
	m := &meter{soFar: agent.Result{Model: req.Model}}
	m.record = site.Follow(sessionsFolder+"/*/events.jsonl", m.read)
	m.record.Skip()
	return m
}

func (m *meter) read(line []byte) {
	record := harness.Decode[struct {
		Type string
		Data struct {
			Usage struct {
				Model, FinishReason, AICreditsStatus       string
				InputTokens, CacheReadTokens, OutputTokens uint32
				CopilotUsage                               struct{ TotalNanoAIU float64 }
			}
		}
	}](line)
	if record.Type != "session.usage_record" {
		return
	}
	reply := record.Data.Usage
	if !m.replied {
		m.replied, m.soFar.Usage.CostKnown = true, true
	}
	m.cutOff, m.soFar.Model = reply.FinishReason == "length", cmp.Or(reply.Model, m.soFar.Model)
	m.soFar.Usage = m.soFar.Usage.Plus(agent.Usage{
		InputTokens: int64(reply.InputTokens), CachedTokens: int64(reply.CacheReadTokens),
		OutputTokens: int64(reply.OutputTokens),
		CostUSD:      max(reply.CopilotUsage.TotalNanoAIU, 0) / nanoCreditsPerUSD,
		CostKnown:    reply.AICreditsStatus == "complete",
	})
}
