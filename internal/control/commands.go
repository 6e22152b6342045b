package control

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxSteeringBytes = 64 << 10

// AmbiguousError means that a command named no task, and several await approval.
type AmbiguousError struct {
	// Pending lists the tasks that await approval, best first.
	Pending []task.Task
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%d tasks await approval; name one by its id", len(e.Pending))
}

// Approve lets a task start. An empty id means the only task that awaits
// approval. by names the person, for the record.
func (s *Service) Approve(ctx context.Context, id, by string) (task.Task, error) {
	return s.ApproveFromChat(ctx, id, by, "")
}

// ApproveFromChat is [Service.Approve] for a person who goes by the requests in a chat.
// It refuses while a request with changed text is still on its way there.
func (s *Service) ApproveFromChat(ctx context.Context, id, by string, chat store.Destination) (task.Task, error) {
	id, err := s.orOnlyPending(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	return PublicTask(s.engine.Approve(ctx, id, by, chat))
}

// Reject gives a task up before it runs. An empty id is as for [Service.Approve].
func (s *Service) Reject(ctx context.Context, id, by string) (task.Task, error) {
	id, err := s.orOnlyPending(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	return s.RejectAsShown(ctx, id, "", by)
}

// RejectAsShown is [Service.Reject] for a person who has read the given version of the task's text.
func (s *Service) RejectAsShown(ctx context.Context, id, version, by string) (task.Task, error) {
	return PublicTask(s.engine.Reject(ctx, id, version, by))
}

func (s *Service) orOnlyPending(ctx context.Context, id string) (string, error) {
	if id != "" {
		return id, nil
	}
	pending, err := s.store.TasksIn(ctx, task.AwaitingApproval)
	switch {
	case err != nil:
		return "", err
	case len(pending) == 0:
		return "", Refuse("no task awaits approval")
	case len(pending) > 1:
		return "", &AmbiguousError{Pending: s.Views(pending)}
	}
	return pending[0].ID, nil
}

// Cancel gives a task up and stops its agents.
func (s *Service) Cancel(ctx context.Context, id, by string) (task.Task, error) {
	return PublicTask(s.engine.Cancel(ctx, id, by))
}

// GoAhead is a person's word for a task to go on.
type GoAhead = engine.GoAhead

// Retry starts a task that was given up again.
func (s *Service) Retry(ctx context.Context, id string, word GoAhead) (task.Task, error) {
	return PublicTask(s.engine.Retry(ctx, id, word))
}

// CheckAnswer returns an [*InvalidError] for an answer that is too long.
func CheckAnswer(answer string) error {
	if len(answer) > task.MaxTextBytes {
		return Invalid("the answer is over the limit of %d MiB; shorten it", task.MaxTextBytes>>20)
	}
	return nil
}

// Resume lets a task that needs input go on.
func (s *Service) Resume(ctx context.Context, id string, word GoAhead) (task.Task, error) {
	if err := CheckAnswer(word.Text); err != nil {
		return task.Task{}, err
	}
	return PublicTask(s.engine.Resume(ctx, id, word))
}

// Steer passes a person's words to the Worker's next iteration, and to the Reviewer.
func (s *Service) Steer(ctx context.Context, id, text, by string) (task.Task, error) {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > maxSteeringBytes {
		return task.Task{}, &InvalidError{
			Text: fmt.Sprintf("say what to do differently, in up to %d KB", maxSteeringBytes>>10),
		}
	}
	return PublicTask(s.engine.Steer(ctx, id, text, by))
}

// ApproveAll approves each task that awaits approval, and nothing else.
func (s *Service) ApproveAll(ctx context.Context, by string) ([]task.Task, error) {
	return s.ApproveAllFromChat(ctx, by, "")
}

// ApproveAllFromChat is [Service.ApproveAll] without the tasks that [Service.ApproveFromChat] would refuse.
func (s *Service) ApproveAllFromChat(ctx context.Context, by string, chat store.Destination) ([]task.Task, error) {
	pending, err := s.store.TasksIn(ctx, task.AwaitingApproval)
	if err != nil {
		return nil, err
	}
	var approved []task.Task
	refusal := Refuse("no task awaits approval")
	for i := range pending {
		stepCtx := ctx
		if i < len(pending)-1 {
			stepCtx = store.WithoutCommand(ctx) // after a crash, the command goes on with the rest
		}
		t, err := s.ApproveFromChat(stepCtx, pending[i].ID, by, chat)
		if _, refused := errors.AsType[*engine.RefusalError](err); refused {
			refusal = err
		} else if err != nil {
			return approved, err
		} else {
			approved = append(approved, t)
		}
	}
	if len(approved) == 0 {
		return nil, refusal
	}
	return approved, nil
}

// ApproveAsShown is [Service.Approve] for a person who has read the given [Request.Version].
func (s *Service) ApproveAsShown(ctx context.Context, id, version, by string) (task.Task, error) {
	return PublicTask(s.engine.ApproveText(ctx, id, version, by))
}
