package fakegithub

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
)

// lfsBatch is both the request and the reply of Git LFS's batch API.
type lfsBatch struct {
	Operation string      `json:"operation,omitempty"`
	Objects   []lfsObject `json:"objects"`
}

type lfsObject struct {
	OID     string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
	Error   *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Href string `json:"href"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

var validOID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// lfsPath is where git-lfs itself would keep an object, so a local clone of the repository finds it too.
func (s *Server) lfsPath(fullName, oid string) string {
	return filepath.Join(s.dir(fullName), "lfs", "objects", oid[:2], oid[2:4], oid)
}

func (s *Server) serveLFSBatch(w http.ResponseWriter, r *http.Request) {
	fullName, admitted := s.admitGit(w, r)
	if !admitted {
		return
	}
	var batch lfsBatch
	if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for i := range batch.Objects {
		object := &batch.Objects[i]
		if !validOID.MatchString(object.OID) {
			object.Error = &lfsError{Code: http.StatusUnprocessableEntity, Message: "Invalid oid"}
			continue
		}
		_, err := os.Stat(s.lfsPath(fullName, object.OID))
		if isThere := err == nil; isThere == (batch.Operation == "download") {
			object.Actions = map[string]lfsAction{batch.Operation: {Href: s.url + "/" + fullName + ".git/info/lfs/objects/" + object.OID}}
		} else if !isThere {
			object.Error = &lfsError{Code: http.StatusNotFound, Message: "Object does not exist on the server"}
		}
	}
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	_ = json.NewEncoder(w).Encode(lfsBatch{Objects: batch.Objects}) // the client may be dead
}

func (s *Server) serveLFSObject(w http.ResponseWriter, r *http.Request) {
	fullName, admitted := s.admitGit(w, r)
	oid := r.PathValue("oid")
	switch {
	case !admitted:
	case !validOID.MatchString(oid):
		http.NotFound(w, r)
	case r.Method == http.MethodGet:
		http.ServeFile(w, r, s.lfsPath(fullName, oid))
	default:
		content, err := io.ReadAll(r.Body)
		if err != nil || fmt.Sprintf("%x", sha256.Sum256(content)) != oid {
			http.Error(w, "The content does not match its oid.", http.StatusUnprocessableEntity)
			return
		}
		path := s.lfsPath(fullName, oid)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			s.t.Error(err)
		}
	}
}
