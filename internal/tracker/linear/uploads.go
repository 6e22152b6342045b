package linear

import (
	"cmp"
	"context"
	"errors"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// Links are found by pattern and not by a Markdown parser, since the rest of the text must stay as it was written.
var (
	// webLink matches an address up to what ends it in Markdown, HTML or a sentence.
	webLink = lazyregexp.New(`https?://(?:[^\s<>"'()\[\]\\|` + "`" + `]|\\[_&-])*[\w/=%-]`)

	markdownLink   = lazyregexp.New(`\[((?:[^\[\]\\]|\\.)*)\]\(\s*<?(https?://[^\s<>)]+)`)
	markdownEscape = lazyregexp.New(`\\([[:punct:]])`)
	htmlTag        = lazyregexp.New(`(?i)<(?:a|img)\s[^>]*>([^<]*</a>)?`)
	htmlAlt        = lazyregexp.New(`(?i)\salt="([^"]*)"`)
)

// extractUploads returns text without the signatures of its uploads, and each of those once.
func extractUploads(text string, isUpload func(link string) bool) (string, []task.Attachment) {
	var uploads []task.Attachment
	text = webLink().ReplaceAllStringFunc(text, func(link string) string {
		address, _, _ := strings.Cut(link, "?")
		if !isUpload(address) {
			return link
		}
		if upload := (task.Attachment{URL: address}); !slices.Contains(uploads, upload) {
			uploads = append(uploads, upload)
		}
		return address
	})
	for i := range uploads {
		uploads[i].Name = cmp.Or(markdownName(text, uploads[i].URL), htmlName(text, uploads[i].URL))
	}
	return text, uploads
}

func markdownName(text, address string) string {
	for _, match := range markdownLink().FindAllStringSubmatch(text, -1) {
		if name := match[1]; match[2] == address && name != "" && name != address {
			return markdownEscape().ReplaceAllString(name, "$1")
		}
	}
	return ""
}

func htmlName(text, address string) string {
	for _, match := range htmlTag().FindAllStringSubmatch(text, -1) {
		if !slices.Contains(webLink().FindAllString(match[0], -1), address) {
			continue
		}
		name, _, _ := strings.Cut(match[1], "<")
		if alt := htmlAlt().FindStringSubmatch(match[0]); alt != nil {
			name = alt[1]
		}
		return html.UnescapeString(strings.TrimSpace(name))
	}
	return ""
}

// Download implements [tracker.Downloader].
func (t *Tracker) Download(ctx context.Context, url string) (io.ReadCloser, error) {
	body, err := t.client.Download(ctx, url)
	if failure, ok := errors.AsType[*linear.Error](err); ok && failure.Kind == linear.NotFound {
		return nil, tracker.GiveUp("Linear does not give the file out (%s). Upload it again.", failure.Message)
	}
	return body, t.credential.readError(err)
}
