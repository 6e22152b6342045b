package web

import (
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/openswarm/openswarm/internal/control/worktrees"
)

// sizeLifetime is how long a worktree's size stands before it is measured again.
const sizeLifetime = time.Minute

// sizes measures worktrees in the background, since one with its dependencies takes seconds.
type sizes struct {
	mu        sync.Mutex
	known     map[string]size
	measuring bool
}

type size struct {
	text string
	at   time.Time
}

// of adds the sizes that are known, and has the rest measured.
func (s *sizes) of(found []worktrees.Worktree) []worktree {
	s.mu.Lock()
	defer s.mu.Unlock()
	worktrees, known := make([]worktree, len(found)), map[string]size{}
	var stale []string
	for i, w := range found {
		known[w.Dir], worktrees[i] = s.known[w.Dir], worktree{Worktree: w, Size: s.known[w.Dir].text}
		if time.Since(known[w.Dir].at) > sizeLifetime {
			stale = append(stale, w.Dir)
		}
	}
	s.known = known
	if len(stale) > 0 && !s.measuring {
		s.measuring = true
		go s.measure(stale)
	}
	return worktrees
}

func (s *sizes) measure(dirs []string) {
	for i, dir := range dirs {
		var total int64
		// Files come and go while a task runs, so what cannot be read is passed over.
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					total += info.Size()
				}
			}
			return nil
		})
		s.mu.Lock()
		s.known[dir], s.measuring = size{text: humanize.Bytes(uint64(max(total, 0))), at: time.Now()}, i < len(dirs)-1
		s.mu.Unlock()
	}
}
