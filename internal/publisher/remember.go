package publisher

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Concern says why a person should look at work before it is merged, or returns "".
func Concern(project config.Project, work gatekeeper.Admitted) string {
	failed := slices.IndexFunc(work.Checks, func(check task.Check) bool { return !check.Passed })
	switch {
	case len(work.Noted) > 0:
		return "it has something to look at closely"
	case failed >= 0:
		return "a gate was off or has left a warning (" + work.Checks[failed].Gate + ")"
	case project.Proof == config.ProofOff:
		return "the proof of bug fixes was off"
	}
	return ""
}

// Warnings returns the paragraphs that a comment on a later commit needs: what the guards have noted,
// and each gate that the commit has not been through.
func Warnings(work gatekeeper.Admitted) (paragraphs []string) {
	if len(work.Noted) > 0 {
		paragraphs = append(paragraphs, "Look closely:\n\n"+markdown.Verbatim(gatekeeper.ListFindings(work.Noted)))
	}
	for _, check := range work.Checks {
		if !check.Passed {
			paragraphs = append(paragraphs, markdown.Quote("⚠️ "+engine.DescribeChecks(check)))
		}
	}
	return paragraphs
}

// remember stores what the watcher and later tasks need to know of the pull request that t has just opened.
func (p *publication) remember(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	pull, err := tx.PullOfTask(ctx, t)
	publication := t.Progress.Publication
	if err != nil || pull.Number == 0 || publication == nil {
		return err
	}
	stackable := *cmp.Or(p.wording.Settings.Stack, new(false))
	if stackable && t.Source.IsTracker() { // an issue that waits for this one can now be taken
		tx.Settings.BeatPrompted = true
		if err := tx.SaveSettings(ctx, tx.Settings); err != nil {
			return err
		}
	}
	head := publication.Pushes[len(publication.Pushes)-1].Commit
	concern := Concern(p.Project, p.work)
	if p.hasUnpushedBase() {
		concern = prstate.ConcernOfOthers
	}
	return tx.EditPull(ctx, pull.ID, func(pull *prstate.Pull) {
		pull.Branch, pull.Base, pull.Stackable = t.Branch, cmp.Or(pull.Base, t.Progress.BaseBranch), stackable
		pull.Gated = prstate.Gated{Commit: head, Concern: concern}
		pull.History.IsFix = new(p.work.IsFix)
	})
}
