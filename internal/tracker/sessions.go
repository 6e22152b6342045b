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

// informer writes to the people who turn to OpenSwarm's own user. What it writes is not worth an effect: it is only about
// the present. Each write has an id that follows from its content, so none is made twice, even after a restart.
type informer struct {
	*Syncer
	// replied has the id of the last reply about each issue, and shown what its session last got, by the issue's key.
	replied map[string]string
	shown   map[string]view
}

// every calls do at once and then at each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		do()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// acknowledge answers each new session until ctx ends. It puts a token into called when someone has spoken in any.
// What fails is tried again. Reading the issues meets any lasting problem too, and reports it.
func (s *Syncer) acknowledge(ctx context.Context, called chan<- struct{}) {
	var unanswered []string
	every(ctx, s.listenEvery, func() {
		calls, _ := s.agent.Calls(ctx)
		for _, call := range calls {
			s.known.doubt(call.IssueKey)
			if call.Unanswered {
				unanswered = append(unanswered, call.Session)
				s.known.noteSession(call.IssueKey, call.Session)
			}
		}
		unanswered = slices.DeleteFunc(distinct(unanswered), func(session string) bool {
			greeting := Activity{ID: idOf(session), Kind: Remark, Body: "OpenSwarm is reading the issue."}
			return isOver(s.agent.Say(ctx, session, greeting))
		})
		if len(calls) > 0 && len(called) == 0 {
			called <- struct{}{}
		}
	})
}

// keepInformed tells the people on each issue that was handed over how it stands, until ctx ends.
func (s *Syncer) keepInformed(ctx context.Context) {
	in := &informer{Syncer: s, replied: map[string]string{}, shown: map[string]view{}}
	every(ctx, s.listenEvery, func() {
		for _, e := range s.known.where(func(e *entry) bool { return !e.candidate.HandOver.At.IsZero() }) {
			_ = in.inform(ctx, &e) // as in acknowledge
		}
	})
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

func (in *informer) inform(ctx context.Context, e *entry) error {
	in.speaking.Lock()
	defer in.speaking.Unlock()
	t, err := in.taskOf(ctx, in.store.Queries, e.candidate.Key)
	switch {
	case err != nil:
		return err
	case t.ID == "" || (t.Status.Ended() && e.candidate.Record.Revived):
		return in.sayWhyNot(ctx, e)
	}
	return in.showProgress(ctx, &t)
}

// sayWhyNot says once why a hand-over has made no task.
func (in *informer) sayWhyNot(ctx context.Context, e *entry) error {
	issue := &e.candidate
	if !e.awaitsReply() {
		return nil
	}
	reason, err := in.obstacle(ctx, e)
	id := idOf(issue.Key, fmt.Sprint(issue.HandOver.At.UnixMilli()), string(reason.Code))
	if err != nil || reason.Code == "" || in.replied[issue.Key] == id {
		return err
	}
	body := "**OpenSwarm has not started on this issue.**\n\n" + markdown.Quote(guard.Mask(reason.Text))
	if reason.Code == task.ReasonIssueClosed {
		body += "\n\nMove it to Todo to have it done."
	}
	err = in.say(ctx, issue.Key, Activity{ID: id, Kind: Result, Body: body})
	if isOver(err) {
		in.replied[issue.Key] = id
	}
	return err
}

// obstacle returns what keeps an issue from becoming a task. It is zero until that is known.
func (in *informer) obstacle(ctx context.Context, e *entry) (task.Reason, error) {
	settings, err := in.store.Settings(ctx)
	switch {
	case err != nil:
		return task.Reason{}, err
	case !settings.IsEnabled():
		return task.Reasonf(task.ReasonAutoStopped,
			"Autonomous mode is stopped. Whoever runs OpenSwarm can start it."), nil
	case e.offeredAt.IsZero() || settings.LastBeatAt.Before(e.offeredAt.Truncate(time.Millisecond)):
		return task.Reason{}, nil
	}
	decision, err := in.store.Decision(ctx, e.candidate.Identifier)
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
