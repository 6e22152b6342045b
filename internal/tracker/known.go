package tracker

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
)

// versions gives each [runner.Candidate.Version] in the process.
var versions atomic.Uint64

// known has the issues that a heartbeat is offered, as they were last read. It is safe for concurrent use.
type known struct {
	mu      sync.Mutex
	entries map[string]*entry
	// inOrder has the entries, oldest issue first. It is nil after a change.
	inOrder []*entry
	// doubtful has the keys of the issues that are to be read again, whether or not the tracker lists them as changed.
	doubtful []string
	// sessions has the last session that this process has seen opened, by its issue's key.
	sessions map[string]string

	// The Syncer's reading lock guards mark.
	mark mark
}

// mark says how far the tracker has been read. It is zero before the first full read.
type mark struct {
	// cursor is the [ChangeLister]'s. began is a time before the last read, and fullAt that of the last full read.
	cursor, began, fullAt time.Time
}

// entry is one issue.
type entry struct {
	candidate runner.Candidate
	// parent and blockers are keys.
	parent   string
	blockers []string
	// isOpen is false for an issue that is here only for its unfinished task.
	isOpen bool
	// isCalled says that the issue has a hand-over on which nobody has acted by moving the issue.
	isCalled bool
	// offeredAt is when a heartbeat first got this version.
	offeredAt time.Time
}

func newEntry(issue Issue, candidate runner.Candidate, isOpen bool) *entry {
	candidate.Version = versions.Add(1)
	e := &entry{candidate: candidate, parent: issue.Parent.Key, isOpen: isOpen, isCalled: issue.HandOver.isFresh()}
	for _, blocker := range issue.Blockers {
		e.blockers = append(e.blockers, blocker.Key)
	}
	return e
}

func (e *entry) awaitsReply() bool {
	return e.isCalled && time.Since(e.candidate.HandOver.At) < replyWindow
}

// offer returns every candidate, oldest first.
func (k *known) offer(now time.Time) []runner.Candidate {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.inOrder == nil {
		k.inOrder = slices.SortedFunc(maps.Values(k.entries), func(a, b *entry) int {
			return cmp.Or(a.candidate.CreatedAt.Compare(b.candidate.CreatedAt), cmp.Compare(a.candidate.Key, b.candidate.Key))
		})
	}
	candidates := make([]runner.Candidate, len(k.inOrder))
	for i, e := range k.inOrder {
		candidates[i], e.offeredAt = e.candidate, cmp.Or(e.offeredAt, now)
	}
	return candidates
}

// where returns a copy of each entry that matches.
func (k *known) where(matches func(*entry) bool) []entry {
	k.mu.Lock()
	defer k.mu.Unlock()
	var found []entry
	for _, e := range k.entries {
		if matches(e) {
			found = append(found, *e)
		}
	}
	return found
}

func (k *known) count() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.entries)
}

// replace forgets every issue but the given ones.
func (k *known) replace(entries []*entry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.entries, k.inOrder = make(map[string]*entry, len(entries)), nil
	for _, e := range entries {
		k.entries[e.candidate.Key] = e
	}
}

// update stores some entries, and then forgets the issues with the given keys.
func (k *known) update(entries []*entry, forget []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, e := range entries {
		k.entries[e.candidate.Key], k.inOrder = e, nil
	}
	for _, key := range forget {
		delete(k.entries, key)
		k.inOrder = nil
	}
}

// affectedBy returns the keys of the issues that are out of date after some changes. An issue shows its parent and its
// blockers, and whether it has open sub-issues.
func (k *known) affectedBy(changes []Change) []string {
	if len(changes) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	var keys []string
	changed := make(map[string]bool, len(changes))
	for _, change := range changes {
		changed[change.Key] = true
		e := k.entries[change.Key]
		if change.InScope || e != nil {
			keys = append(keys, change.Key)
		}
		if e != nil && k.entries[e.parent] != nil {
			keys = append(keys, e.parent)
		}
	}
	for key, e := range k.entries {
		if changed[e.parent] || slices.ContainsFunc(e.blockers, func(blocker string) bool { return changed[blocker] }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (k *known) has(key string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.entries[key] != nil
}

// doubt has the next refresh read the issues again.
func (k *known) doubt(keys ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.doubtful = distinct(append(k.doubtful, keys...))
}

func (k *known) takeDoubtful() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	keys := k.doubtful
	k.doubtful = nil
	return keys
}

func (k *known) noteSession(key, session string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.sessions == nil {
		k.sessions = map[string]string{}
	}
	k.sessions[key] = session
}

func (k *known) openedSession(key string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.sessions[key]
}

func distinct(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
