package attachment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// ErrUnavailable is wrapped by the error of a [Download] that may work later, as after an outage or a rate limit.
var ErrUnavailable = errors.New("the tracker is unavailable")

// Download opens the upload at url, which belongs to the tracker that source names. ctx also bounds the reading.
// Unless its error wraps [ErrUnavailable], the upload is left out, with the error's text as the reason.
type Download func(ctx context.Context, source task.Source, url string) (io.ReadCloser, error)

const (
	downloadTimeout = 2 * time.Minute
	maxReasonLength = 300

	reasonExpired   = "its content was removed after retention.logDays"
	reasonNoTracker = "the tracker that has it is not configured"
)

var reasonTooMany = fmt.Sprintf("a task takes %d files at most", task.MaxAttachments)

// Owner is a task, with the attachments of its own text.
type Owner struct {
	TaskID      string
	Source      task.Source
	Attachments []task.Attachment
}

// Request asks for the files that one task's agents are to get.
type Request struct {
	// Owners has the task itself, and then the tasks whose files it inherits, nearest first.
	Owners []Owner
	// Download is nil where there is no tracker.
	Download Download
	// RetryLeftOut gives one more try to each upload that the task has left out before.
	RetryLeftOut bool
	// LastTry leaves out an upload that is unavailable, where [Keeper.Gather] would otherwise fail.
	LastTry bool
}

// File is an attachment as a task's agents get it.
type File struct {
	task.Attachment
	// Stored has the digest of the file's content, or else why the file is left out.
	Stored store.Attachment
	// Announced says that the file is inherited and left out, and that its owner has reported that already.
	Announced bool
}

// Gather fetches each upload that is not stored yet, and returns every file of the request once, in order.
// Its error wraps [ErrUnavailable] if it is worth calling again. What it has fetched until then stays stored.
func (k Keeper) Gather(ctx context.Context, request Request) ([]File, error) {
	var files []File
	seen := map[string]bool{}
	for _, owner := range request.Owners {
		for i, attachment := range owner.Attachments {
			if seen[attachment.Key()] {
				continue
			}
			seen[attachment.Key()] = true
			file := File{Attachment: attachment}
			if len(files) >= task.MaxAttachments {
				file.Stored.LeftOut = reasonTooMany
				file.Announced = owner.TaskID != request.Owners[0].TaskID && i >= task.MaxAttachments
			} else if err := k.resolve(ctx, request, owner, &file); err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// resolve fills in what is stored of a file. The task gets a record of its own for an inherited file, so that the
// content outlasts the owner's retention.
func (k Keeper) resolve(ctx context.Context, request Request, owner Owner, file *File) (err error) {
	taskID, key := request.Owners[0].TaskID, file.Key()
	file.Stored, err = k.DB.Attachment(ctx, taskID, key)
	wasLeftOut := file.Stored.LeftOut != ""
	isWorthRetrying := request.RetryLeftOut && file.Stored.LeftOut != errTooLarge.Error()
	if err != nil || file.Stored.Digest != "" || (wasLeftOut && !isWorthRetrying) {
		return err
	}
	if owner.TaskID != taskID && !wasLeftOut {
		file.Stored, err = k.DB.Attachment(ctx, owner.TaskID, key)
		file.Announced = file.Stored.LeftOut != ""
		if err != nil || file.Announced {
			return err
		}
	}
	if file.Stored.Digest == "" {
		request.LastTry = request.LastTry || wasLeftOut // no task waits twice for one upload
		file.Stored, err = k.fetch(ctx, request, owner.Source, file.Attachment)
		if err != nil {
			return err
		}
	}
	return k.DB.SaveAttachment(ctx, taskID, key, file.Stored)
}

// fetch stores the content of an attachment that has none, or says why it cannot.
func (k Keeper) fetch(
	ctx context.Context, request Request, source task.Source, attachment task.Attachment,
) (store.Attachment, error) {
	switch {
	case attachment.URL == "":
		return store.Attachment{LeftOut: reasonExpired}, nil
	case request.Download == nil:
		return store.Attachment{LeftOut: reasonNoTracker}, nil
	}
	content, err := request.Download.read(ctx, source, attachment.URL)
	switch {
	case ctx.Err() != nil:
		return store.Attachment{}, context.Cause(ctx)
	case errors.Is(err, ErrUnavailable) && !request.LastTry:
		return store.Attachment{}, fmt.Errorf("%s: %w", label(attachment.Label()), err)
	case err != nil:
		reason := markdown.Line(k.Secrets.Clean(err.Error()), maxReasonLength)
		return store.Attachment{LeftOut: cmp.Or(reason, "it cannot be fetched")}, nil
	}
	digest, _, err := k.save(ctx, content)
	return store.Attachment{Digest: digest}, err
}

// read returns an upload's content. A download that breaks off or takes too long counts as an outage.
func (download Download) read(ctx context.Context, source task.Source, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	body, err := download(ctx, source, url)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("%w: no answer within %v", ErrUnavailable, downloadTimeout)
	}
	if err != nil {
		return nil, err
	}
	content, err := readWithinLimit(body)
	if err != nil && !errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("%w: the download broke off (%w)", ErrUnavailable, err)
	}
	return content, err
}
