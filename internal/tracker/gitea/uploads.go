package gitea

import (
	"context"
	"io"

	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/pkg/task"
)

// Download opens an upload with the token.
func (t *Tracker) Download(ctx context.Context, address string) (io.ReadCloser, error) {
	content, err := t.client().Download(ctx, address)
	return content, writeError(err)
}

// uploads returns the files that came with an issue or a comment. It does not go by the links in their text,
// which may be to files that the token can read and the author cannot.
func (r reader) uploads(assets []api.Asset) []task.Attachment {
	var files []task.Attachment
	for _, asset := range assets {
		files = append(files, task.Attachment{Name: asset.Name, URL: r.repo.Client.UploadURL(asset.UUID)})
	}
	return files
}
