package fakelinear

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/uuid"
)

const uploadPath = "/uploads/"

type uploads struct {
	// prefix begins the address of every upload.
	prefix string
	// files are by their addresses.
	files map[string]upload
}

type upload struct {
	content []byte
	// storageURL, if set, is where a request is redirected to.
	storageURL string
}

// Upload stores a file that takes the key or a token to fetch, and returns a Markdown
// link to it. In what the API returns, the link has another signature on each read.
func (s *Server) Upload(name string, content []byte) (markdownLink string) {
	return s.addUpload(name, upload{content: content})
}

// UploadElsewhere is [Server.Upload] for a file whose address redirects to another
// server, which fails the test if it is sent credentials.
func (s *Server) UploadElsewhere(name string, content []byte) (markdownLink string) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			s.t.Errorf("fakelinear: credentials followed the redirect for %s", name)
		}
		_, _ = w.Write(content) // a test may have killed the client
	}))
	s.t.Cleanup(storage.Close)
	return s.addUpload(name, upload{content: content, storageURL: storage.URL + "/file"})
}

// DeleteUpload removes the file behind a link that [Server.Upload] has returned.
func (s *Server) DeleteUpload(markdownLink string) {
	address := strings.TrimSuffix(markdownLink[strings.LastIndex(markdownLink, "(")+1:], ")")
	s.update(func() { delete(s.workspace.uploads.files, address) })
}

func (s *Server) addUpload(name string, file upload) string {
	var link string
	s.update(func() {
		address := s.workspace.uploads.prefix + uuid.NewString()
		s.workspace.uploads.files[address] = file
		link = fmt.Sprintf("[%s](%s)", name, address)
	})
	if strings.HasPrefix(http.DetectContentType(file.content), "image/") {
		return "!" + link
	}
	return link
}

// sign gives each link to an upload in text a new signature.
func (u uploads) sign(text string) string {
	if !strings.Contains(text, u.prefix) {
		return text
	}
	for address := range u.files {
		text = strings.ReplaceAll(text, address, address+"?signature="+rand.Text())
	}
	return text
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request, limited bool) {
	var file upload
	var exists bool
	s.update(func() {
		stored := s.workspace.uploads
		file, exists = stored.files[stored.prefix+strings.TrimPrefix(r.URL.Path, uploadPath)]
	})
	switch {
	case limited:
		w.WriteHeader(http.StatusTooManyRequests)
	case !exists:
		http.NotFound(w, r)
	case file.storageURL != "":
		http.Redirect(w, r, file.storageURL, http.StatusFound)
	default:
		_, _ = w.Write(file.content) // a test may have killed the client
	}
}
