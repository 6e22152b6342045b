package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// Hear passes the new comments on each candidate to its task.
func (e *Engine) Hear(ctx context.Context, candidates []runner.Candidate) error {
	return e.Update(ctx, func(tx *Txn) error {
		before, err := tx.LastEventID(ctx)
		if err != nil {
			return err
		}
		for i := range candidates {
			t, err := tx.taskOf(ctx, &candidates[i])
			if err == nil && t != nil {
				err = tx.hear(ctx, t, &candidates[i])
			}
			if err != nil {
				return err
			}
		}
		after, err := tx.LastEventID(ctx)
		tx.Quiet = after == before
		return err
	})
}

// isUnderWay reports whether t is past the point at which its text follows its issue.
func isUnderWay(t *store.Task) bool {
	return t.Status == task.NeedsInput || (t.Progress.RunID != 0 && t.Stage != StagePrepare)
}

// hear acts on the comments that are new to t. It leaves those that are to become part of the text of t, and those that
// have to wait. It saves t.
func (tx *Txn) hear(ctx context.Context, t *store.Task, issue *runner.Candidate) error {
	if !t.Source.IsTracker() || t.Status.Ended() || t.Progress.Publishing || issue.Progress == runner.Closed {
		return nil
	}
	if !isUnderWay(t) && !isApproved(t) {
		return tx.refreshBackground(ctx, t, issue)
	}
	if holdsComments(t) && tx.Settings.IsAutoApproving() {
		if err := tx.approveHeld(ctx, t, "autoApprove"); err != nil {
			return err
		}
	}
	fresh, err := tx.freshRemarks(ctx, t, issue)
	if err != nil {
		return err
	}
	var byBots, counting, doubtful []runner.Remark
	for _, remark := range fresh {
		switch {
		case remark.ByBot:
			byBots = append(byBots, remark)
		case remark.Allowed || tx.Settings.IsAutoApproving():
			counting = append(counting, remark)
		default:
			doubtful = append(doubtful, remark)
		}
	}
	if err := tx.setAside(ctx, t, byBots, issue.HandOver); err != nil {
		return err
	}
	if err := tx.passOn(ctx, t, counting); err != nil {
		return err
	}
	return tx.hold(ctx, t, doubtful)
}

// freshRemarks returns the comments on an issue that t knows nothing of, without secrets.
func (tx *Txn) freshRemarks(ctx context.Context, t *store.Task, issue *runner.Candidate) ([]runner.Remark, error) {
	if len(issue.Remarks) == 0 {
		return nil, nil
	}
	remarks := slices.Clone(issue.Remarks)
	for i := range remarks {
		remark := &remarks[i]
		remark.Author, remark.Body = tx.Secrets.Clean(remark.Author), tx.Secrets.Clean(remark.Body)
		remark.Files = cleanFiles(tx.Secrets, remark.Files)
	}
	text, err := tx.Text(ctx, t.ID)
	return t.Conversation.Fresh(remarks, text), err
}

// setAside drops bots' comments, so that they void no approval. It also uses up a hand-over that comes while t is
// under way, so that it approves no later text.
func (tx *Txn) setAside(ctx context.Context, t *store.Task, byBots []runner.Remark, handOver runner.HandOver) error {
	said := &t.Conversation
	isNewHandOver := isUnderWay(t) && handOver.At.After(said.HandOverAt)
	if len(byBots) == 0 && !isNewHandOver {
		return nil
	}
	if isNewHandOver {
		said.HandOverAt = handOver.At
	}
	said.Dropped = append(said.Dropped, conversation.Keys(byBots)...)
	return tx.SaveTask(ctx, t)
}

// passOn has remarks answer the open questions of t and its subtasks, or else steer them.
func (tx *Txn) passOn(ctx context.Context, t *store.Task, remarks []runner.Remark) error {
	if len(remarks) == 0 {
		return nil
	}
	family, err := tx.familyOf(ctx, t)
	if err != nil {
		return err
	}
	askers := answeredBy(remarks, family)
	if len(askers) == 0 {
		if hasTurn, err := tx.takeTurn(ctx, t, family); !hasTurn || err != nil {
			return err
		}
	}
	words, by := conversation.Words(remarks), conversation.Authors(remarks)
	if i := slices.IndexFunc(askers, func(asker store.Task) bool { return mayHaveMissedQuestion(&asker, by) }); i >= 0 {
		return tx.askAgain(ctx, t, &askers[i], remarks)
	}
	if err := tx.noteHeard(ctx, t, remarks); err != nil {
		return err
	}
	if len(askers) == 0 {
		return tx.steer(ctx, t, words, by)
	}
	for i := range askers {
		asker, err := tx.Task(ctx, askers[i].ID)
		if err != nil {
			return err
		}
		if err := tx.answer(ctx, &asker, words, by); err != nil {
			return err
		}
	}
	*t, err = tx.Task(ctx, t.ID)
	return err
}

// askAgain drops remarks that may be meant for an earlier question, and shows their authors the one of asker, which is
// t or one of its subtasks.
func (tx *Txn) askAgain(ctx context.Context, t, asker *store.Task, remarks []runner.Remark) error {
	if asker.ID == t.ID {
		asker = t
	}
	asker.Progress.ShownQuestion = append(asker.Progress.ShownQuestion, conversation.Authors(remarks))
	if err := tx.SaveTask(ctx, asker); err != nil {
		return err
	}
	t.Conversation.Dropped = append(t.Conversation.Dropped, conversation.Keys(remarks)...)
	return tx.SaveAndRecord(ctx, t, task.EventReplied, describeNewQuestion(asker))
}

// familyOf returns t and its subtasks.
func (tx *Txn) familyOf(ctx context.Context, t *store.Task) ([]store.Task, error) {
	subtasks, err := tx.Subtasks(ctx, t.ID)
	return append(subtasks, *t), err
}

// answeredBy returns the tasks whose questions the remarks answer.
func answeredBy(remarks []runner.Remark, tasks []store.Task) []store.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t store.Task) bool {
		askedAt := cmp.Or(t.Conversation.AskedAt, t.UpdatedAt) // a stored task may lack the first
		return !conversation.IsAnsweredByComment(t.Code) || !conversation.IsAnswer(remarks, askedAt)
	})
}

// takeTurn reports whether comments may steer t now. If not, it says so on the issue, once in a run.
func (tx *Txn) takeTurn(ctx context.Context, t *store.Task, family []store.Task) (bool, error) {
	if t.Progress.RunID == 0 || t.Stage == StagePrepare {
		return true, nil
	}
	var latestStage int64
	for i := range family {
		started, err := tx.LastEventAmong(ctx, family[i].ID, task.EventStageStarted)
		if err != nil {
			return false, err
		}
		latestStage = max(latestStage, started.ID)
	}
	turns := &t.Conversation.Turns
	if hasTurn := turns.Take(t.Progress.RunID, latestStage); hasTurn || turns.Refused {
		return hasTurn, nil
	}
	turns.Refused = true
	return false, tx.SaveAndRecord(ctx, t, task.EventReplied, fmt.Sprintf("Comments have changed the course of this run "+
		"%d times, which is the limit, so it goes on without the latest. "+
		"Once it has finished, move the issue back to Todo to have them taken up.", conversation.MaxTurns))
}

// noteHeard records that remarks have reached t, and adds their files to its text. Its approval still holds.
func (tx *Txn) noteHeard(ctx context.Context, t *store.Task, remarks []runner.Remark) error {
	text, err := tx.Text(ctx, t.ID)
	if err != nil {
		return err
	}
	for _, remark := range remarks {
		text.Attachments = append(text.Attachments, remark.Files...)
	}
	wasApproved := isApproved(t)
	if _, err := tx.SetText(ctx, t, text); err != nil {
		return err
	}
	if wasApproved {
		t.Approval.ApprovedDigest = t.Approval.TextDigest
	}
	t.Conversation.Heard = append(t.Conversation.Heard, conversation.Keys(remarks)...)
	return tx.SaveTask(ctx, t)
}

// hold keeps remarks from a task that has started, and asks for their approval.
// It does not ask while earlier ones still wait for that, or while the run could not take them.
func (tx *Txn) hold(ctx context.Context, t *store.Task, remarks []runner.Remark) error {
	if len(remarks) == 0 || (!isUnderWay(t) && !t.Progress.Started) {
		return nil
	}
	family, err := tx.familyOf(ctx, t)
	if err != nil {
		return err
	}
	said := &t.Conversation
	known := len(said.Doubtful)
	said.Doubtful = slices.Compact(slices.Sorted(slices.Values(append(said.Doubtful, conversation.Keys(remarks)...))))
	hasNoTurn := said.Turns.Refused && said.Turns.Run == t.Progress.RunID && len(answeredBy(remarks, family)) == 0
	switch {
	case !holdsComments(t) && !hasNoTurn:
		said.Held = remarks
		t.UpdatedAt = tx.Now
		if err := tx.SaveTask(ctx, t); err != nil {
			return err
		}
		return tx.Record(ctx, t, task.EventCommentHeld, conversation.Words(remarks), HeldActions(t.ID)...)
	case len(said.Doubtful) > known:
		return tx.SaveTask(ctx, t)
	}
	return nil
}

func holdsComments(t *store.Task) bool { return len(t.Conversation.Held) > 0 }

func (tx *Txn) approveHeld(ctx context.Context, t *store.Task, by string) error {
	if t.Progress.Publishing {
		return Refuse("too late to pass the comments on: %s is being published.", t.ID)
	}
	held := t.Conversation.Held
	t.Conversation.Held = nil
	note := "The comments of " + conversation.Authors(held) + " were approved by " + by + "."
	if err := tx.SaveAndRecord(ctx, t, task.EventNote, note); err != nil {
		return err
	}
	return tx.passOn(ctx, t, held)
}

func (tx *Txn) rejectHeld(ctx context.Context, t *store.Task, by string) error {
	held := t.Conversation.Held
	t.Conversation.Held, t.Conversation.Dropped = nil, append(t.Conversation.Dropped, conversation.Keys(held)...)
	return tx.SaveAndRecord(ctx, t, task.EventNote,
		"The comments of "+conversation.Authors(held)+" were rejected by "+by+", and reach no agent.")
}

// refreshBackground stores the background of an issue, unless a person has been shown the task with another.
func (tx *Txn) refreshBackground(ctx context.Context, t *store.Task, issue *runner.Candidate) error {
	if t.Approval.Shown {
		return nil
	}
	return tx.setBackground(ctx, t, issue.Text.Background)
}

func (tx *Txn) setBackground(ctx context.Context, t *store.Task, background task.Background) error {
	text, err := tx.Text(ctx, t.ID)
	background = cleanBackground(tx.Secrets, background)
	if err != nil || slices.Equal(text.Background.Parts(), background.Parts()) {
		return err
	}
	text.Background = background
	return tx.SaveText(ctx, t.ID, text)
}

// acceptHandOver takes a new hand-over as the approval of t, if it counts as one. The text of t must be up to date.
// The caller saves and queues t.
func (tx *Txn) acceptHandOver(ctx context.Context, t *store.Task, issue *runner.Candidate) (isNew bool, err error) {
	handOver := issue.HandOver
	if !handOver.At.After(t.Conversation.HandOverAt) {
		return false, nil
	}
	t.Conversation.HandOverAt = handOver.At
	if !handOver.Approves || isApproved(t) {
		return true, nil
	}
	if err := tx.setBackground(ctx, t, issue.Text.Background); err != nil {
		return false, err
	}
	markApproved(t)
	return true, tx.Record(ctx, t, task.EventApproved, "Handed over by "+handOver.By+", in "+issue.SourceTitle+".")
}
