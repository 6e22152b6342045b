package repowork

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxDownloadStalls is how often a task waits for its uploads. By default, the waits add up to some minutes.
	maxDownloadStalls = 8
	// layoutMark comes between a runtime's session and the id of the attachments that its conversation has seen.
	layoutMark = " attachments="
)

// attachmentOwners returns the task, and then the tasks whose attachments it inherits, nearest first.
func (s *Stage) attachmentOwners(ctx context.Context) ([]attachment.Owner, error) {
	var owners []attachment.Owner
	for t := s.Task; t.ID != ""; {
		text, err := s.Engine.Store.Text(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		owners = append(owners, attachment.Owner{TaskID: t.ID, Source: t.Source, Attachments: text.FilesForAgents()})
		switch earlier := cmp.Or(t.Parent, t.Options.Follows); {
		case earlier != "":
			t, err = s.Engine.Store.Task(ctx, earlier)
		case t.ID == s.Task.ID && s.work.Opener != nil:
			t, err = s.work.Opener(ctx)
		default:
			t = store.Task{}
		}
		if err != nil {
			return nil, err
		}
	}
	return owners, nil
}

// gatherAttachments returns the task's files, and first fetches the uploads that are not stored yet.
// While the tracker is unavailable, its error holds the stage.
func (s *Stage) gatherAttachments(ctx context.Context) ([]attachment.File, error) {
	owners, err := s.attachmentOwners(ctx)
	if err != nil {
		return nil, err
	}
	files, err := s.Engine.Attachments().Gather(ctx, attachment.Request{
		Owners: owners, Download: s.Download, RetryLeftOut: s.Task.Stage == engine.StagePrepare,
		LastTry: s.Task.Progress.DownloadStalls >= maxDownloadStalls,
	})
	if errors.Is(err, attachment.ErrUnavailable) {
		return nil, s.awaitUploads(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	return files, s.noteGathered(ctx, files)
}

// awaitUploads counts a wait for the task's uploads, and returns the error that begins it.
func (s *Stage) awaitUploads(ctx context.Context, cause error) error {
	err := s.Note(ctx, func(t *store.Task) error {
		t.Progress.DownloadStalls++
		return nil
	})
	if err != nil {
		return err
	}
	return &flow.StageError{Reason: task.Reasonf(task.ReasonOutage,
		"An attachment cannot be fetched just now. If that lasts, the task goes on without it. (%v)", cause)}
}

// noteGathered ends any wait for uploads, and reports the files that are left out, once for each set of them.
func (s *Stage) noteGathered(ctx context.Context, files []attachment.File) error {
	report, setID := attachment.Report(files)
	if progress := s.Task.Progress; progress.DownloadStalls == 0 && (setID == "" || setID == progress.LeftOutNoted) {
		return nil
	}
	return s.Engine.Update(ctx, func(tx *engine.Txn) error {
		t, err := tx.Task(ctx, s.Task.ID)
		if err != nil {
			return err
		}
		if t.Epoch != s.Task.Epoch {
			return executor.ErrDisowned
		}
		t.Progress.DownloadStalls = 0
		if setID == "" || setID == t.Progress.LeftOutNoted {
			return tx.SaveTask(ctx, &t)
		}
		t.Progress.LeftOutNoted = setID
		return tx.SaveAndRecord(ctx, &t, task.EventLeftOut, report)
	})
}

// layOutAttachments puts the task's files where its agents can read them. The scout, which only looks for the
// project's recipe, gets none.
func (s *Stage) layOutAttachments(ctx context.Context) (attachment.Layout, error) {
	if s.Task.Stage == stageScout {
		return attachment.Layout{}, nil
	}
	files, err := s.gatherAttachments(ctx)
	if err != nil {
		return attachment.Layout{}, err
	}
	return s.Engine.Attachments().LayOut(ctx, s.runner.Env.Private("attachments"), files)
}

// withAttachments gives a call the task's files. A conversation that is continued has had their list and their
// images already. If the files have changed since it began, it counts as lost, so that the flow begins another.
func withAttachments(call flow.AgentCall, layout attachment.Layout) (flow.AgentCall, error) {
	call.AttachmentDir = layout.Dir
	if call.Session == "" {
		call.Prompt, call.Images = call.Prompt+layout.Prompt, layout.Images
		return call, nil
	}
	session, seenID, _ := strings.Cut(call.Session, layoutMark)
	if seenID != layout.ID {
		return call, &agent.Failure{Kind: agent.LostSession, Message: "the task's attachments have changed"}
	}
	call.Session = session
	return call, nil
}

// markSession returns a runtime's session with the mark that [withAttachments] reads.
func markSession(session string, layout attachment.Layout) string {
	if session == "" || layout.ID == "" {
		return session
	}
	return session + layoutMark + layout.ID
}
