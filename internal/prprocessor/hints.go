package prprocessor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/github"
)

const (
	// hintGap lets a burst of hints gather, after the first has been followed.
	hintGap = 250 * time.Millisecond
	// maxHints is where single hints give way to whole repositories.
	maxHints = 100
)

// Hint says where something may have changed. Nothing else is taken from it.
type Hint struct {
	// Repository is owner/name.
	Repository string
	// Number or Commit, if set, names a pull request, or the head of one.
	Number int
	Commit string
}

func (h Hint) names(pull github.Pull) bool {
	return h.Number == pull.Number || (h.Commit != "" && h.Commit == pull.HeadSHA)
}

// Hint has the place read soon. It never blocks.
func (w *Watcher) Hint(hint Hint) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if hint.Repository = strings.ToLower(hint.Repository); len(w.hints) >= maxHints {
		hint = Hint{Repository: hint.Repository}
	}
	if !slices.Contains(w.hints, hint) {
		w.hints = append(w.hints, hint)
	}
	select {
	case w.hinted <- struct{}{}:
	default:
	}
}

func (w *Watcher) takeHints() []Hint {
	w.mu.Lock()
	defer w.mu.Unlock()
	hints := w.hints
	w.hints = nil
	return hints
}

func (w *Watcher) followHints(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.hinted:
		}
		for _, hint := range w.takeHints() {
			w.log(ctx, w.survey(ctx, hint))
		}
		select {
		case <-ctx.Done():
		case <-time.After(hintGap):
		}
	}
}
