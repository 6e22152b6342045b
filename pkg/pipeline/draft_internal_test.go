package pipeline

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestOnlyAnAttachmentChangesTheDigestThatStoredRunsHave(t *testing.T) {
	t.Parallel()
	for stored, text := range map[string]task.Text{
		`{"t" "" []}`:               {Title: "t"},
		`{"t" "b\n" [{"ada" "c"}]}`: {Title: "t", Body: "b\n", Comments: []task.Comment{{Author: "ada", Body: "c"}}},
	} {
		s, want := step{run: flow.Run{Text: text}}, fmt.Sprintf("%x", sha256.Sum256([]byte(stored)))
		if s.textDigest() != want {
			t.Errorf("the digest of %s has changed", stored)
		}
		s.run.Text.Attachments = []task.Attachment{{URL: "u"}}
		if s.textDigest() == want {
			t.Errorf("an attachment leaves the digest of %s as it is", stored)
		}
	}
}
