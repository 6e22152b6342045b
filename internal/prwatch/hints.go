package prwatch

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

const (
	// hintGap is a pause after hints have been followed, in which the rest of a burst can gather.
	hintGap = 250 * time.Millisecond
	// maxHints is the number of pending hints from which on a new hint stands for its whole repository.
	maxHints = 100
)

// isAbout reports whether a hint names pull.
func isAbout(hint codehost.Hint, pull codehost.Pull) bool {
	return hint.Number == pull.Number || (hint.Commit != "" && hint.Commit == pull.HeadSHA)
}

// Hint asks the watcher to read soon what the hint names. It never blocks.
func (w *Watcher) Hint(hint codehost.Hint) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hint.Repository = strings.ToLower(hint.Repository)
	if len(w.hints) >= maxHints {
		hint = codehost.Hint{Repository: hint.Repository}
	}
	if !slices.Contains(w.hints, hint) {
		w.hints = append(w.hints, hint)
	}
	select {
	case w.hinted <- struct{}{}:
	default:
	}
}

func (w *Watcher) takeHints() []codehost.Hint {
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
