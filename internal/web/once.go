package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

// keyHeader names a request, so that it takes effect once however often it is sent.
const keyHeader = "Idempotency-Key"

// once returns act for requests that may have a keyHeader. For a repeat, recall stands in for act.
// It gets the id of the task that the first request has created, or else the id in the path.
func once[Result any](
	s *server, act func(*http.Request) (Result, error), recall func(ctx context.Context, id string) (Result, error),
) func(*http.Request) (Result, error) {
	return func(r *http.Request) (result Result, _ error) {
		key := r.Header.Get(keyHeader)
		if key == "" {
			return act(r)
		}
		repeated, created, err := s.Control.Once(r.Context(), r.URL.Path+" "+key, func(ctx context.Context) (err error) {
			result, err = act(r.WithContext(ctx))
			return err
		})
		if repeated {
			return recall(r.Context(), cmp.Or(created, r.PathValue("id")))
		}
		return result, err
	}
}

// onceForTask is [once] for an order whose result is a task.
func (s *server) onceForTask(act func(*http.Request) (task.Task, error)) func(*http.Request) (task.Task, error) {
	return once(s, act, func(ctx context.Context, id string) (task.Task, error) { return s.Control.Task(ctx, id) })
}

// onceForOperation is [once] for an order whose result is an operation.
func (s *server) onceForOperation(
	act func(*http.Request) (squad.Operation, error),
) func(*http.Request) (squad.Operation, error) {
	return once(s, act, func(ctx context.Context, id string) (squad.Operation, error) { return s.Control.Operation(ctx, id) })
}
