package tracker

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Deliver makes an effect's write, and is safe to repeat. The tracker's failures come back as an [*outbox.Error].
func (s *Syncer) Deliver(ctx context.Context, delivery outbox.Delivery) error {
	err := s.deliver(ctx, delivery)
	if failure, ok := errors.AsType[*Error](err); ok {
		return &outbox.Error{Reason: failure.Reason, Final: failure.Final}
	}
	return err
}

func (s *Syncer) deliver(ctx context.Context, delivery outbox.Delivery) error {
	subIssuer, hasSubIssues := s.tracker.(SubIssuer)
	if delivery.Task.Parent != "" && !hasSubIssues {
		return nil
	}
	switch delivery.Action {
	case store.Post:
		return s.post(ctx, delivery)
	case store.CreateSubIssue:
		return s.createSubIssue(ctx, subIssuer, &delivery.Task)
	case store.AttachPR:
		return s.linkPull(ctx, delivery.Task.SourceKey, delivery.Task.PullRequestURL)
	default:
		return s.change(ctx, delivery.Task.SourceKey, delivery.Action)
	}
}

// post says an event on the issue. It leaves out a question that has been answered meanwhile.
func (s *Syncer) post(ctx context.Context, delivery outbox.Delivery) error {
	s.speaking.Lock()
	defer s.speaking.Unlock()
	key, event := delivery.Task.SourceKey, delivery.Event
	if event.Kind != task.EventNeedsInput {
		memory, err := s.store.IssueMemory(ctx, s.Source(), key)
		if err != nil {
			return err
		}
		body := report(delivery, memory.Labelled)
		return s.say(ctx, key, Activity{ID: delivery.UUID, Kind: activityKind(delivery), Body: body})
	}
	asker, err := s.store.Task(ctx, event.TaskID) // perhaps a subtask
	if err != nil || asker.Status != task.NeedsInput || asker.Conversation.AskedAt.After(event.Time) {
		return err
	}
	return s.say(ctx, key, Activity{ID: delivery.UUID, Kind: Question, Body: request(&asker)})
}

func (s *Syncer) linkPull(ctx context.Context, key, url string) error {
	if linker, ok := s.tracker.(PullLinker); ok {
		if err := linker.LinkPull(ctx, key, url); err != nil {
			return err
		}
	}
	session, err := s.sessionOf(ctx, key)
	if err != nil || session == "" {
		return err
	}
	return s.agent.ShowPull(ctx, session, url)
}
