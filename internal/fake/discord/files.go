package fakediscord

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// fileSignature stands in for the signature that Discord's CDN demands.
const fileSignature = "5eed"

// SayWithFiles has a user write in the bot's channel, and attach files. The server stands in for the CDN too.
func (s *Server) SayWithFiles(user fakechat.User, content string, files ...fakechat.Attachment) {
	s.change(func() {
		s.publish(fakechat.Message{ChannelID: s.ChannelID, Author: user, Content: content, Attachments: files})
	})
}

// OnDownload has hook called before each download is answered. The hook may block. It returns the status with which
// the download fails, or 0. nil removes it.
func (s *Server) OnDownload(hook func() int) { s.change(func() { s.downloadHook = hook }) }

func (s *Server) fileURL(messageID string, index int, name string) string {
	return fmt.Sprintf("%s/attachments/%s/%d/%s?hm=%s", s.URL, messageID, index, url.PathEscape(name), fileSignature)
}

// serveFile is stricter than the CDN in one way: it refuses a request that carries a token, so that a test notices.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	var files []fakechat.Attachment
	var hook func() int
	s.change(func() {
		hook = s.downloadHook
		at := slices.IndexFunc(s.messages, func(m fakechat.Message) bool { return m.ID == r.PathValue("message") })
		if at >= 0 {
			files = s.messages[at].Attachments
		}
	})
	index, err := strconv.Atoi(r.PathValue("index"))
	status := 0
	switch {
	case r.Header.Get("Authorization") != "":
		status = http.StatusBadRequest
	case err != nil, index < 0, index >= len(files), r.URL.Query().Get("hm") != fileSignature:
		status = http.StatusNotFound
	case hook != nil:
		status = hook()
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.WriteHeader(cmp.Or(status, http.StatusOK))
	if status == 0 {
		_, _ = io.WriteString(w, files[index].Text) // the client may have gone
	}
}
