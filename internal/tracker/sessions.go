package tracker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// listenInterval leaves time to acknowledge a session within the ten seconds that its caller is promised.
	listenInterval = 5 * time.Second
	// replyWindow is how long after a hand-over we still say why it came to nothing.
	replyWindow = 24 * time.Hour
)

// listener serves the people who turn to OpenSwarm's own user. What it writes is not worth an effect: it is only about
// the present. Each write has an id that follows from its content, so none is made twice, even after a restart.
type listener struct {
	*Syncer
	// unanswered has the sessions that are yet to be acknowledged.
	unanswered []string
	// replied has the id of the last reply about each issue, and shown what its session last got, by the issue's key.
	replied map[string]string
	shown   map[string]view
}

// listen serves sessions until ctx ends. It puts a token into called when someone has spoken in one.
func (s *Syncer) listen(ctx context.Context, called chan<- struct{}) {
	l := &listener{Syncer: s, replied: map[string]string{}, shown: map[string]view{}}
	ticker := time.NewTicker(s.listenEvery)
	defer ticker.Stop()
	for {
		// What fails is tried again at the next tick. Reading the issues meets any lasting problem too, and reports it.
		if hasCalls, _ := l.acknowledge(ctx); hasCalls {
			select {
			case called <- struct{}{}:
			default:
			}
		}
		for _, e := range s.known.where(func(e *entry) bool { return !e.candidate.HandOver.At.IsZero() }) {
			_ = l.serve(ctx, &e)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// acknowledge answers each new session, and reports whether anyone has spoken in any.
func (l *listener) acknowledge(ctx context.Context) (hasCalls bool, err error) {
	calls, err := l.agent.Calls(ctx)
	for _, call := range calls {
		l.known.doubt(call.IssueKey)
		if call.Unanswered && !slices.Contains(l.unanswered, call.Session) {
			l.unanswered = append(l.unanswered, call.Session)
		}
	}
	l.unanswered = slices.DeleteFunc(l.unanswered, func(session string) bool {
		greeting := Activity{ID: idOf(session), Kind: Remark, Body: "OpenSwarm is reading the issue."}
		return isOver(l.agent.Say(ctx, session, greeting))
	})
	return len(calls) > 0, err
}

// isOver reports whether a write has landed, or never will.
func isOver(err error) bool {
	failure, failed := errors.AsType[*Error](err)
	return err == nil || (failed && failure.Final)
}

// idOf returns the version 4 UUID that stands for the given parts.
func idOf(parts ...string) string {
	const version = 4
	return uuid.NewHash(sha256.New(), uuid.Nil, []byte(strings.Join(parts, "\x00")), version).String()
}

// serve tells the people on an issue that was handed over how it stands.
func (l *listener) serve(ctx context.Context, e *entry) error {
	l.speaking.Lock()
	defer l.speaking.Unlock()
	t, err := l.taskOf(ctx, l.store.Queries, e.candidate.Key)
	switch {
	case err != nil:
		return err
	case t.ID == "" || (t.Status.Ended() && e.candidate.Record.Revived):
		return l.sayWhyNot(ctx, e)
	}
	return l.showProgress(ctx, &t)
}

// sayWhyNot says once why a hand-over has made no task.
func (l *listener) sayWhyNot(ctx context.Context, e *entry) error {
	issue := &e.candidate
	if !e.isCalled || time.Since(issue.HandOver.At) > replyWindow {
		return nil
	}
	reason, err := l.obstacle(ctx, e)
	id := idOf(issue.Key, fmt.Sprint(issue.HandOver.At.UnixMilli()), string(reason.Code))
	if err != nil || reason.Code == "" || l.replied[issue.Key] == id {
		return err
	}
	body := "**OpenSwarm has not started on this issue.**\n\n" + markdown.Quote(guard.Mask(reason.Text))
	err = l.say(ctx, issue.Key, Activity{ID: id, Kind: Result, Body: body})
	if isOver(err) {
		l.replied[issue.Key] = id
	}
	return err
}

// obstacle returns what keeps an issue from becoming a task. It is zero until that is known.
func (l *listener) obstacle(ctx context.Context, e *entry) (task.Reason, error) {
	settings, err := l.store.Settings(ctx)
	switch {
	case err != nil:
		return task.Reason{}, err
	case !settings.IsEnabled():
		return task.Reasonf(task.ReasonAutoStopped,
			"Autonomous mode is stopped. Whoever runs OpenSwarm can start it with `auto start`."), nil
	case e.offeredAt.IsZero() || settings.LastBeatAt.Before(e.offeredAt.Truncate(time.Millisecond)):
		return task.Reason{}, nil
	}
	decision, err := l.store.Decision(ctx, e.candidate.Identifier)
	isNoObstacle := []task.ReasonCode{task.ReasonEligible, task.ReasonAlreadyDone, task.ReasonGivenUp}
	if errors.Is(err, store.ErrNotFound) || slices.Contains(isNoObstacle, decision.Reason.Code) {
		return task.Reason{}, nil
	}
	return decision.Reason, err
}

// say writes into an issue's session or, if it has none, as a comment.
func (s *Syncer) say(ctx context.Context, key string, activity Activity) error {
	session, err := s.sessionOf(ctx, key)
	if err != nil {
		return err
	}
	if session != "" {
		err = s.agent.Say(ctx, session, activity)
		if failure, failed := errors.AsType[*Error](err); !failed || !failure.Final {
			return err
		}
	}
	return s.tracker.Comment(ctx, NewComment{ID: activity.ID, IssueKey: key, Body: activity.Body})
}

// sessionOf returns an issue's session, or "".
func (s *Syncer) sessionOf(ctx context.Context, key string) (string, error) {
	if s.agent == nil {
		return "", nil
	}
	return s.agent.Session(ctx, key)
}
