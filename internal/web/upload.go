package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// attachmentsField is the file input of the form for a new task.
	attachmentsField = "attachments"
	maxUploadBytes   = task.MaxAttachments*task.MaxAttachmentBytes + maxBodyBytes
	// uploadTimeout replaces readTimeout and writeTimeout for an upload, once its sender is known.
	uploadTimeout = 10 * time.Minute
)

// isUpload reports whether a request is a form for a new task, in the encoding that can hold files.
func isUpload(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a malformed one is not multipart
	return r.Method == http.MethodPost && (r.URL.Path == "/tasks" || r.URL.Path == "/workflows/run") &&
		mediaType == "multipart/form-data"
}

// limitBodies bounds the body of every request. Only an upload may have more than maxBodyBytes.
func limitBodies(next http.Handler) http.Handler {
	usual, upload := http.MaxBytesHandler(next, maxBodyBytes), http.MaxBytesHandler(next, maxUploadBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isUpload(r) {
			upload.ServeHTTP(w, r)
		} else {
			usual.ServeHTTP(w, r)
		}
	})
}

// withUpload parses an upload for next. Files that are too large for memory are temporary ones until next returns.
func withUpload(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !isUpload(r) {
			next.ServeHTTP(w, r)
			return
		}
		connection, deadline := http.NewResponseController(w), time.Now().Add(uploadTimeout)
		// If either fails, the usual timeout applies.
		_ = connection.SetReadDeadline(deadline)
		_ = connection.SetWriteDeadline(deadline)
		if err := r.ParseMultipartForm(maxBodyBytes); err != nil {
			err = unreadableUpload(err)
			refuseFor(w, r, err)
			return
		}
		defer r.MultipartForm.RemoveAll() //nolint:errcheck // What stays is in the system's temporary folder.
		next.ServeHTTP(w, r)
	}
}

func unreadableUpload(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge && !errors.Is(err, multipart.ErrMessageTooLarge) {
		return unreadable(err)
	}
	return &statusError{http.StatusRequestEntityTooLarge, "the form is too large: it takes " + attachmentLimits() +
		fmt.Sprintf(", and %d MiB of text", task.MaxTextBytes>>20)}
}

func attachmentLimits() string {
	return fmt.Sprintf("up to %d files of %d MB", task.MaxAttachments, task.MaxAttachmentBytes/1_000_000)
}

// filesIn returns the files of a form that [withUpload] has parsed.
func filesIn(r *http.Request) []attachment.Offer {
	if r.MultipartForm == nil {
		return nil
	}
	var offers []attachment.Offer
	for _, file := range r.MultipartForm.File[attachmentsField] {
		open := func(context.Context) (io.ReadCloser, error) { return file.Open() }
		offers = append(offers, attachment.Offer{Name: file.Filename, Size: file.Size, Open: open})
	}
	return offers
}
