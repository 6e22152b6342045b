package task

import (
	"cmp"
	"fmt"
	"path"

	"github.com/dustin/go-humanize"
)

// The limits on the files that a task's agents are given.
const (
	MaxAttachments     = 20
	MaxAttachmentBytes = 25_000_000
)

// Attachment is a file that comes with a task's text. An upload at a tracker has a URL, and is fetched when a run
// starts. A file that a person has attached has a Digest and a Size instead, and is stored with the task.
type Attachment struct {
	// Name is outside text: it may be empty, repeated, or hold the characters of a path.
	Name string `json:"name"`
	// URL is an upload's stable address, without any signature.
	URL string `json:"url,omitempty"`
	// Digest is the SHA-256 of the stored content, in hexadecimal, and Size its length in bytes.
	Digest string `json:"digest,omitempty"`
	Size   int64  `json:"size,omitempty"`
}

// Key identifies the attachment, and is what an approval covers of it.
func (a Attachment) Key() string { return cmp.Or(a.URL, a.Digest) }

// Label returns the attachment's name or, if it has none, the last part of its URL.
func (a Attachment) Label() string { return cmp.Or(a.Name, path.Base(cmp.Or(a.URL, "file"))) }

// String describes the attachment to a person. It holds outside text.
func (a Attachment) String() string {
	return fmt.Sprintf("%s (%s)", a.Label(), cmp.Or(a.URL, humanize.Bytes(uint64(max(a.Size, 0)))))
}
