package repowork

import (
	"testing"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

func TestAConversationGoesOnOnlyWithTheAttachmentsThatItHasSeen(t *testing.T) {
	t.Parallel()
	none := attachment.Layout{}
	some := attachment.Layout{Dir: "files", Images: []agent.Image{{}}, Prompt: " See these.", ID: "1"}
	for _, c := range []struct {
		before, now attachment.Layout
		isLost      bool
	}{{none, none, false}, {some, some, false}, {none, some, true}, {some, none, true}, {some, attachment.Layout{ID: "2"}, true}} {
		request := agent.Request{Prompt: "Again.", Session: markSession("codex:thread 1 2 3", c.before)}
		call, err := withAttachments(flow.AgentCall{Request: request}, c.now)
		goesOn := call.Session == "codex:thread 1 2 3" && call.Prompt == "Again." && call.Images == nil && call.AttachmentDir == c.now.Dir
		if agent.IsKind(err, agent.LostSession) != c.isLost || (!c.isLost && !goesOn) {
			t.Errorf("from %q to %q, the call is %+v (%v)", c.before.ID, c.now.ID, call, err)
		}
	}
}
