package engine

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAnApprovalCoversAttachments(t *testing.T) {
	t.Parallel()
	digestOf := func(comment string, files ...task.Attachment) string {
		text := task.Text{Title: "t", Body: "b", Attachments: files}
		if comment != "" {
			text.Comments = []task.Comment{{Author: "ada", Body: comment}}
		}
		cleaned, digest := CleanText(redact.New(), text)
		if len(cleaned.Attachments) != len(files) {
			t.Errorf("%v are kept of %v", cleaned.Attachments, files)
		}
		return digest
	}
	if stored := fmt.Sprintf("%x", sha256.Sum256([]byte("t\x00b\x00c"))); digestOf("c") != stored {
		t.Error("the digest of a text without attachments has changed, which would undo stored approvals")
	}
	distinct := map[string]bool{
		digestOf(""): true, digestOf("u"): true, digestOf("", task.Attachment{URL: "u"}): true,
		digestOf("", task.Attachment{URL: "v"}): true, digestOf("", task.Attachment{Digest: "1"}): true,
		digestOf("", task.Attachment{Digest: "2"}): true,
	}
	if len(distinct) != 6 {
		t.Errorf("six texts have %d digests", len(distinct))
	}
}
