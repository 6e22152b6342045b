// Package attachment has the rules for the files that come with a task: which are taken, how their content is kept,
// and how they are laid out for agents. The content is in the database, so every node and every backup has it.
package attachment

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxLabelLength bounds an attachment's name in a message.
const maxLabelLength = 100

// errTooLarge is also the stored reason for an upload that is left out, by which it is never fetched again.
var errTooLarge = fmt.Errorf("it is over the limit of %d MB", task.MaxAttachmentBytes/1_000_000)

// Keeper keeps the content of attachments. Its methods must not be called inside a transaction.
type Keeper struct {
	DB      store.Queries
	Secrets *redact.Secrets
	Now     func() time.Time
}

// save stores content without the secrets that it holds, and returns the digest and the size of what is stored.
func (k Keeper) save(ctx context.Context, content []byte) (digest string, size int64, err error) {
	content = k.withoutSecrets(content)
	digest = fmt.Sprintf("%x", sha256.Sum256(content))
	return digest, int64(len(content)), k.DB.SaveAttachmentContent(ctx, digest, content, k.Now())
}

func (k Keeper) withoutSecrets(content []byte) []byte { return []byte(k.Secrets.Hide(string(content))) }

// readWithinLimit reads all of source and closes it. It fails with errTooLarge one byte past the limit.
func readWithinLimit(source io.ReadCloser) ([]byte, error) {
	defer source.Close()
	content, err := io.ReadAll(io.LimitReader(source, task.MaxAttachmentBytes+1))
	if len(content) > task.MaxAttachmentBytes {
		return nil, errTooLarge
	}
	return content, err
}

func label(name string) string { return markdown.Line(name, maxLabelLength) }
