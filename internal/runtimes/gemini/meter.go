package gemini

import (
	"cmp"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// maxRemembered bounds the meter's memory, whatever an agent writes to the record.
const maxRemembered = 100 * maxTurns

// replyID is a UUID as text.
type replyID [36]byte

// meter follows Gemini CLI's own record of the call. Its output counts tokens only
// at the end, which no budget could stop.
type meter struct {
	record *harness.Follower
	// counted has the ids of replies, since each is recorded again when it changes.
	counted map[replyID]bool

	soFar agent.Result
}

// newMeter skips what earlier calls have recorded.
func newMeter(site harness.Site) *meter {
	m := &meter{counted: map[replyID]bool{}}
	m.record = site.Follow(sessionsFolders+"/*.jsonl", m.read)
	m.record.CatchUp()
	m.soFar = agent.Result{}
	return m
}

func (m *meter) read(line []byte) {
	reply := harness.Decode[struct {
		ID, Model string
		Tokens    *struct{ Input, Cached, Total int64 }
	}](line)
	var id replyID
	copy(id[:], reply.ID)
	if reply.Tokens == nil || m.counted[id] || len(m.counted) >= maxRemembered {
		return
	}
	m.counted[id], m.soFar.Model = true, cmp.Or(reply.Model, m.soFar.Model)
	m.soFar.Usage = m.soFar.Usage.Plus(usageOf(reply.Tokens.Input, reply.Tokens.Cached, reply.Tokens.Total))
}

// usageOf goes by the total, since Gemini CLI's count of the output leaves out the model's thoughts.
func usageOf(input, cached, total int64) agent.Usage {
	return agent.Usage{InputTokens: max(input, 0), CachedTokens: max(cached, 0), OutputTokens: max(total-input, 0)}
}
