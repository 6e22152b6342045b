package attachment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/pkg/task"
)

// Offer is a file that a person attaches to a new task.
type Offer struct {
	Name string
	// Size is what the file claims to have, or 0. The limit is also enforced while it is read.
	Size int64
	Open func(ctx context.Context) (io.ReadCloser, error)
}

// RefusedError says why a person's files cannot be attached, and what to do about it.
type RefusedError struct {
	Text string
}

func (e *RefusedError) Error() string { return e.Text }

func refuse(name string, cause error) *RefusedError {
	advice := "check the file, and try again"
	if errors.Is(cause, errTooLarge) {
		advice = "attach a smaller file, or only the part that matters"
	}
	if failed, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failed.Err // the name is in the message already
	}
	return &RefusedError{Text: fmt.Sprintf("cannot attach %s: %v; %s", name, cause, advice)}
}

// FromPaths returns the files at paths as offers, or a [*RefusedError]. A path may be a pipe.
func FromPaths(paths []string) ([]Offer, error) {
	var offers []Offer
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, refuse(path, err)
		}
		if info.IsDir() {
			return nil, &RefusedError{
				Text: "cannot attach " + path + ": it is a folder; attach its files, or an archive of it",
			}
		}
		open := func(context.Context) (io.ReadCloser, error) { return os.Open(path) }
		offers = append(offers, Offer{Name: filepath.Base(path), Size: info.Size(), Open: open})
	}
	return offers, check(offers)
}

func check(offers []Offer) error {
	if len(offers) > task.MaxAttachments {
		return &RefusedError{Text: fmt.Sprintf(
			"a task takes %d attachments at most, and this one has %d; leave some out, or put them in an archive",
			task.MaxAttachments, len(offers))}
	}
	for _, offer := range offers {
		if offer.Size > task.MaxAttachmentBytes {
			return refuse(label(offer.Name), errTooLarge)
		}
	}
	return nil
}

// Keep stores the content of offers, and returns them as the attachments of a text. It fails with a [*RefusedError]
// if they are over a limit or cannot be read. Content that no task comes to have is pruned after a day.
func (k Keeper) Keep(ctx context.Context, offers []Offer) ([]task.Attachment, error) {
	if err := check(offers); err != nil {
		return nil, err
	}
	var attachments []task.Attachment
	for _, offer := range offers {
		content, err := offer.read(ctx)
		if err != nil {
			return nil, refuse(label(offer.Name), err)
		}
		digest, size, err := k.save(ctx, content)
		if err != nil {
			return nil, fmt.Errorf("store %s: %w", label(offer.Name), err)
		}
		attachments = append(attachments, task.Attachment{Name: offer.Name, Digest: digest, Size: size})
	}
	return attachments, nil
}

func (o Offer) read(ctx context.Context) ([]byte, error) {
	source, err := o.Open(ctx)
	if err != nil {
		return nil, err
	}
	return readWithinLimit(source)
}
