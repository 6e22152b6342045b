package janitor_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAttachmentsGoWithTheLastTaskThatMayNeedThem(t *testing.T) {
	t.Parallel()
	c, ctx := newClockwork(t), t.Context()
	contents := []string{"attached", "failed-attached", "failed-upload", "shared", "unclaimed"}
	for _, digest := range contents {
		c.Must(c.Store.SaveAttachmentContent(ctx, digest, []byte(digest), c.Now))
	}
	leave := func(id string, status task.Status, digestByKey map[string]string) {
		c.leave(store.Task{Task: task.Task{ID: id}}, status, func(tx *engine.Txn, _ *store.Task) error {
			for key, digest := range digestByKey {
				c.Must(tx.SaveAttachment(ctx, id, key, store.Attachment{Digest: digest}))
			}
			return nil
		})
	}
	leave("A-1", task.Succeeded, map[string]string{"attached": "attached", "shared": "shared"})
	leave("A-2", task.Failed, map[string]string{"failed-attached": "failed-attached", "https://upload": "failed-upload"})
	leave("A-3", task.NeedsInput, map[string]string{"shared": "shared"})

	for _, moment := range [][2]string{
		{"2026-03-02 11:00", "attached failed-attached failed-upload shared unclaimed"},
		{"2026-03-31 11:00", "attached failed-attached failed-upload shared"},
		{"2026-03-31 13:00", "failed-attached shared"},
	} {
		c.SetClock(moment[0])
		c.Must(c.Janitor.Prune(ctx))
		var left []string
		for _, digest := range contents {
			if content, err := c.Store.AttachmentContent(ctx, digest); err == nil {
				left = append(left, string(content))
			}
		}
		if got := strings.Join(left, " "); got != moment[1] {
			t.Errorf("at %s, %q are left, want %q", moment[0], got, moment[1])
		}
	}
}
