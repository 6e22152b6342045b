// Package transporttest is the conformance suite for a [chatops.Transport]. Each transport runs it against
// a stateful fake of its service.
package transporttest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// Start starts a fake service for one test. Each call of open returns a transport to it, as a new process has one.
type Start func(t *testing.T) (server fakechat.Server, open func() chatops.Transport)

// Run tests that a transport keeps the promises of [chatops.Transport].
func Run(t *testing.T, start Start) {
	t.Helper()
	for name, test := range map[string]func(*rig){
		"a post lands once":                   postLandsOnce,
		"a reply lands once":                  replyLandsOnce,
		"a long body is not lost":             longBodyIsNotLost,
		"outside text stays text":             outsideTextStaysText,
		"an edit replaces text and buttons":   editReplacesAll,
		"a thread is started once":            threadIsStartedOnce,
		"what is withheld is unavailable":     withheldIsUnavailable,
		"what is deleted is unavailable":      deletedIsUnavailable,
		"failures are classified":             failuresAreClassified,
		"people's messages arrive in order":   messagesArriveInOrder,
		"history has what was missed":         historyHasWhatWasMissed,
		"a lost session is replaced":          lostSessionIsReplaced,
		"a click is answered in private":      clickIsAnsweredInPrivate,
		"a slash command outlasts a restart":  slashCommandOutlastsRestart,
		"an interaction elsewhere is refused": interactionElsewhereIsRefused,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, open := start(t)
			transport := open()
			test(&rig{T: t, server: server, open: open, chat: transport, channelID: transport.Service().ChannelID})
		})
	}
}

var alice = fakechat.User{ID: "1001", Name: "alice", Roles: []string{"77"}}

// rig is one test's service, with a transport to it.
type rig struct {
	*testing.T
	server    fakechat.Server
	open      func() chatops.Transport
	chat      chatops.Transport
	channelID string
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantKind(err error, kind chatops.ErrorKind) *chatops.Error {
	r.Helper()
	failure, ok := errors.AsType[*chatops.Error](err)
	if !ok || failure.Kind != kind || failure.Message == "" {
		r.Fatalf("got the error %#v, want one of kind %s with a message", err, kind)
	}
	return failure
}

func (r *rig) send(message chatops.Message) string {
	r.Helper()
	id, err := r.chat.Send(r.Context(), chatops.Post{Message: message})
	r.must(err)
	return id
}

func (r *rig) startThread() string {
	r.Helper()
	id := r.send(chatops.Message{Head: "status"})
	r.must(r.chat.StartThread(r.Context(), id, "details"))
	return id
}

// recorder is a listener that queues what it hears.
type recorder struct {
	sessions chan struct{}
	received chan chatops.Incoming
	health   chan *chatops.Error
}

func (l recorder) SessionStarted()                      { l.sessions <- struct{}{} }
func (l recorder) Received(incoming chatops.Incoming)   { l.received <- incoming }
func (l recorder) HealthChanged(problem *chatops.Error) { l.health <- problem }

// listen returns once the transport has a session. At the end of the test, Listen must return nil.
func (r *rig) listen(menu ...chatops.SlashCommand) recorder {
	r.Helper()
	const room = 1000 // more than any test sends
	l := recorder{make(chan struct{}, room), make(chan chatops.Incoming, room), make(chan *chatops.Error, room)}
	r.background(func(ctx context.Context) {
		if err := r.chat.Listen(ctx, menu, l); err != nil {
			r.Errorf("Listen returned %v, want nil", err)
		}
	})
	next(r, l.sessions)
	if problem := next(r, l.health); problem != nil {
		r.Fatalf("the first connection has the problem %v", problem)
	}
	return l
}

func (r *rig) background(run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(r.Context()) })
	r.Cleanup(running.Wait)
}

func next[Item any](r *rig, from <-chan Item) Item {
	r.Helper()
	select {
	case item := <-from:
		return item
	case <-time.After(30 * time.Second):
		r.Fatal("nothing arrived in time")
		panic("unreachable")
	}
}
