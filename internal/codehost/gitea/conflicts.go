package gitea

import (
	"context"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

// For a few seconds after a push, Gitea repeats its last word on whether a pull request can be merged. Then
// it says "no" until it has worked out the next, which on a busy server takes long. So its word counts only
// once it has stood for a while, and "no" is checked against what the two branches have changed.
const (
	settleTime = 5 * time.Second
	// longSettleTime is for a conflict that no file explains, as between a file and a folder of one name.
	longSettleTime = 10 * time.Minute
)

// mergeability is what Gitea said of two commits.
type mergeability struct {
	head, base string
	mergeable  bool
}

type sighting struct {
	mergeability
	since time.Time
}

// sightings remembers since when Gitea has said the same of each open pull request.
type sightings struct {
	mu    sync.Mutex
	byURL map[string]sighting
}

func newSightings() *sightings { return &sightings{byURL: map[string]sighting{}} }

// note records a read of a pull request, and returns for how long all reads have agreed.
func (s *sightings) note(pull pullJSON, now time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	said := mergeability{head: pull.Head.SHA, base: pull.Base.SHA, mergeable: pull.Mergeable}
	last, seen := s.byURL[pull.URL]
	if !seen || last.mergeability != said {
		last = sighting{mergeability: said, since: now}
		s.byURL[pull.URL] = last
	}
	return now.Sub(last.since)
}

func (s *sightings) forget(pull pullJSON) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byURL, pull.URL)
}

// conflict returns what is known of a pull request that was read at now.
func (r repo) conflict(ctx context.Context, pull pullJSON, now time.Time) (codehost.Conflict, error) {
	// Gitea calls no draft mergeable, so a draft's conflict shows only once it is ready for review.
	if pull.State != stateOpen || pull.Draft {
		r.sightings.forget(pull)
		return codehost.NoConflict, nil
	}
	stood := r.sightings.note(pull, now)
	switch {
	case stood < settleTime:
		return codehost.ConflictUnknown, nil
	case pull.Mergeable:
		return codehost.NoConflict, nil
	}
	theirs, err := r.changedFiles(ctx, pull.Head.SHA, pull.Base.SHA)
	if err != nil || len(theirs) == 0 {
		return codehost.NoConflict, err
	}
	ours, err := r.changedFiles(ctx, pull.Base.SHA, pull.Head.SHA)
	overlap := slices.ContainsFunc(ours, func(file string) bool { return slices.Contains(theirs, file) })
	if overlap || stood >= longSettleTime {
		return codehost.InConflict, err
	}
	return codehost.ConflictUnknown, err
}

// changedFiles returns the files of [repo.commitsBetween].
func (r repo) changedFiles(ctx context.Context, from, to string) ([]string, error) {
	commits, err := r.commitsBetween(ctx, from, to)
	var paths []string
	for _, commit := range commits {
		paths = append(paths, codehost.PathsOf(commit.Files)...)
	}
	return paths, err
}

type commitJSON struct {
	Files []codehost.ChangedFile `json:"files"`
}

// commitsBetween returns the commits that lead to the commit to, and not to from.
func (r repo) commitsBetween(ctx context.Context, from, to string) ([]commitJSON, error) {
	path := "/compare/" + url.PathEscape(from) + "..." + url.PathEscape(to) + "?stat=false&verification=false"
	answer, err := api.Get[struct {
		Commits []commitJSON `json:"commits"`
	}](ctx, r.api.Client, r.api.Call(path, "compare two commits"))
	return answer.Commits, err
}
