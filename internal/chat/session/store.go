package session

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/config"
)

const (
	extension     = ".json"
	idRandomChars = 8
)

// Store is the folder of sessions in a data directory.
type Store struct {
	dir, prefix string
}

// In returns the store of the data directory home. A prefix starts the names of new files.
func In(home, prefix string) Store {
	if prefix != "" {
		prefix += "-"
	}
	return Store{dir: filepath.Join(home, "sessions"), prefix: prefix}
}

// File is a session that this process alone may write. It must be closed.
type File struct {
	*Session
	Path string
	lock *flock.Flock
}

// New returns an empty session, which has no file until it is saved.
func (s Store) New() *File {
	id := time.Now().UTC().Format("20060102-") + strings.ToLower(rand.Text()[:idRandomChars])
	return &File{
		Session: &Session{Meta: Meta{ID: id, CreatedAt: now(), UpdatedAt: now()}, Histories: map[string][]Message{}},
		Path:    filepath.Join(s.dir, s.prefix+id+extension),
	}
}

// Open continues a session, whichever prefix it was saved under. Its error is a [*config.Error].
func (s Store) Open(id string) (*File, error) {
	path, err := s.find(id)
	if err != nil {
		return nil, &config.Error{Problems: []string{err.Error()}}
	}
	file := &File{Path: path}
	err = file.claim()
	if err == nil {
		file.Session, err = read(path)
	}
	if err != nil {
		return nil, &config.Error{Path: path, Problems: []string{errors.Join(err, file.Close()).Error()}}
	}
	return file, nil
}

// find compares id with the files that there are, so it never becomes part of a path.
func (s Store) find(id string) (string, error) {
	stems, err := s.stems()
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(stems, func(stem string) bool { return stem == id || idOf(stem) == id }); i >= 0 {
		return filepath.Join(s.dir, stems[i]+extension), nil
	}
	return "", fmt.Errorf("there is no session %q in %s; start the chat without --session, "+
		"and type /sessions to list them", id, s.dir)
}

// stems returns the names of the files, without their extension.
func (s Store) stems() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var stems []string
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), extension); ok && !strings.HasPrefix(stem, ".") {
			stems = append(stems, stem)
		}
	}
	return stems, nil
}

// idOf leaves out the prefix: an id is a date, a dash and a word.
func idOf(stem string) string {
	parts := strings.Split(stem, "-")
	return strings.Join(parts[max(len(parts)-2, 0):], "-")
}

// Recent describes up to limit sessions, the last one written first. It passes over a damaged file.
func (s Store) Recent(limit int) ([]Meta, error) {
	stems, err := s.stems()
	if err != nil {
		return nil, err
	}
	var found []Meta
	for _, stem := range stems {
		if meta, err := readMeta(filepath.Join(s.dir, stem+extension)); err == nil {
			meta.ID = idOf(stem)
			found = append(found, meta)
		}
	}
	slices.SortFunc(found, func(a, b Meta) int { return cmp.Compare(b.UpdatedAt, a.UpdatedAt) })
	return found[:min(limit, len(found))], nil
}

// readMeta stops at "meta", which comes first in a file that may be long.
func readMeta(path string) (Meta, error) {
	var meta Meta
	file, err := os.Open(path)
	if err != nil {
		return meta, err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	for _, err = decoder.Token(); err == nil; err = decoder.Decode(new(json.RawMessage)) {
		if key, _ := decoder.Token(); key == "meta" {
			err = decoder.Decode(&meta)
			break
		}
	}
	return meta, err
}

// claim keeps two chats from saving over each other.
func (f *File) claim() error {
	if f.lock != nil {
		return nil
	}
	dir, name := filepath.Split(f.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "."+name+".lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, errors.New("another chat has this session open; quit that one first"))
	}
	f.lock = lock
	return nil
}

// Save replaces the file in one step.
func (f *File) Save() error {
	content, err := json.Marshal(f.Session)
	if err != nil {
		return err
	}
	if err := f.claim(); err != nil {
		return err
	}
	return atomicfile.Write(f.Path, content)
}

// Close lets another chat open the session.
func (f *File) Close() error {
	if f.lock == nil {
		return nil
	}
	_ = os.Remove(f.lock.Path()) // one that stays does no harm
	return f.lock.Close()
}
