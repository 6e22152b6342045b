package bot

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/chatops"
)

// downloadPatience is how long the download of a file is tried again during an outage.
const downloadPatience = 10 * time.Second

// filesIgnored ends the reply to a message whose files have gone nowhere.
const filesIgnored = "The attached files were not passed on. Only `!dev`, `!followup` and `!workflow run` take files."

// offers returns the files of a message, each of which is downloaded when it is opened.
func (b *Bot) offers(files []chatops.Attachment) []attachment.Offer {
	var offers []attachment.Offer
	for _, file := range files {
		open := func(ctx context.Context) (io.ReadCloser, error) { return b.download(ctx, file) }
		offers = append(offers, attachment.Offer{Name: file.Name, Size: file.Size, Open: open})
	}
	return offers
}

func (b *Bot) download(ctx context.Context, file chatops.Attachment) (body io.ReadCloser, err error) {
	downloader, ok := b.chat.(chatops.Downloader)
	if !ok {
		return nil, errors.New("files cannot be fetched from " + b.service.Title)
	}
	// The body is read after Retry has ended its own context, so the download gets the command's.
	err = chatops.Retry(ctx, downloadPatience, func(context.Context) (err error) {
		body, err = downloader.Download(ctx, file)
		return err
	})
	return body, err
}

// noteIgnoredFiles adds to a reply that the files of its message, if it has any, were not used.
func noteIgnoredFiles(reply chatops.Message, files []chatops.Attachment) chatops.Message {
	if len(files) > 0 && !reply.IsBlank() {
		reply.Tail = lines(reply.Tail, filesIgnored)
	}
	return reply
}
