package session_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/chat/session"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

// withEvents is as openswarm-cli leaves a session that it did not close: its histories lack the last turn.
const withEvents = `{"meta": {"id": "20260301-abc", "createdAt": 1772323200000, "updatedAt": 1772323300000, "preview": "Hi"},
"config": {"master": "lead", "agents": ["lead", "coder", "critic"]},
"histories": {"lead": [{"role": "system", "content": "Lead."}, {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]},
"events": [
	{"timestamp": 1, "event": {"type": "user_message", "content": "Hi"}},
	{"timestamp": 2, "event": {"type": "delta", "agent": "lead", "content": "Hel"}},
	{"timestamp": 3, "event": {"type": "done", "agent": "lead", "content": "Hello.", "depth": 0}},
	{"timestamp": 4, "event": {"type": "user_message", "content": "Sort it"}},
	{"timestamp": 5, "event": {"type": "done", "agent": "lead", "content": "@coder sort", "depth": 0}},
	{"timestamp": 6, "event": {"type": "parallel_start", "agents": ["coder"], "message": {"odd": true}}},
	{"timestamp": 7, "event": {"type": "thread_start", "from": "lead", "to": "coder", "message": "sort", "depth": 1}},
	{"timestamp": 8, "event": {"type": "tool_start", "agent": "coder", "toolName": "exec", "toolCallId": "1"}},
	{"timestamp": 9, "event": {"type": "parallel_end", "results": [{"agent": "coder", "content": "Sorted."}, {"agent": "critic", "content": null, "error": "HTTP 500"}]}}
]}`

const withMessages = `{"meta": {"id": "20260401-def", "createdAt": 1775001600000, "updatedAt": 1775001700000, "preview": "@coder hi"},
"config": {"master": "lead", "agents": ["lead", "coder"]}, "histories": {},
"messages": [
	{"id": "1", "timestamp": 1, "from": "user", "to": "coder", "content": "@coder hi", "status": "complete"},
	{"id": "2", "timestamp": 2, "from": "coder", "content": "Hello.", "status": "complete"},
	{"id": "3", "timestamp": 3, "from": "system", "content": "Spawned", "status": "complete"},
	{"id": "4", "timestamp": 4, "from": "lead", "content": "Hal", "status": "streaming"}
]}`

func newStore(t *testing.T) session.Store {
	t.Helper()
	home := fakerepo.At(t, t.TempDir())
	home.Write(fakerepo.Files{
		"sessions/20260301-abc.json": withEvents, "sessions/20260401-def.json": withMessages,
		"sessions/20260501-cut.json": `{"me`, "outside.json": withEvents,
	})
	return session.In(home.Dir, "team")
}

func open(t *testing.T, store session.Store, id string) *session.File {
	t.Helper()
	file, err := store.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSessionsOfOpenswarmCLILoadAndSurviveASave(t *testing.T) {
	for id, want := range map[string]struct{ histories, export string }{
		"20260301-abc": {
			"map[coder:[{user sort} {assistant Sorted.}] lead:[{system Lead.} {user Hi} {assistant Hello.} {user " +
				"Sort it} {assistant @coder sort}]]",
			"## You|Hi|## LEAD|Hello.|## You|Sort it|## LEAD|@coder sort|> Thread: " +
				"LEAD → CODER|> *[exec]*|## CODER|Sorted.|> *CRITIC failed: HTTP 500*\n",
		},
		"20260401-def": {
			"map[coder:[{user @coder hi} {assistant Hello.}]]",
			"## You|@coder hi|## CODER|Hello.|> *Spawned*|> *LEAD failed: the reply was cut off after: Hal*\n",
		},
	} {
		store := newStore(t)
		for range 2 {
			file := open(t, store, id)
			if got := fmt.Sprint(file.Histories); got != want.histories {
				t.Errorf("got %s, want %s", got, want.histories)
			}
			if _, got, _ := strings.Cut(strings.ReplaceAll(file.Markdown(strings.ToUpper), "\n\n", "|"),
				"---|"); got != want.export {
				t.Errorf("got %s, want %s", got, want.export)
			}
			if err := errors.Join(file.Save(), file.Close()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	store := newStore(t)
	defer open(t, store, "20260301-abc").Close()
	for id, want := range map[string]string{
		"../outside": "there is no session", "20260501-cut": "damaged",
		"20260301-abc": "another chat has this session open",
	} {
		if _, err := store.Open(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", id, err, want)
		}
	}
}

func TestRecentListsTheNewestFirst(t *testing.T) {
	store := newStore(t)
	file := store.New()
	file.Record(session.Event{Type: session.UserMessage, Content: "two\nlines"})
	if err := errors.Join(file.Save(), file.Close()); err != nil {
		t.Fatal(err)
	}
	got, err := store.Recent(2)
	if err != nil || len(got) != 2 || got[0].ID != file.Meta.ID || got[0].Preview != "two lines" ||
		got[1].ID != "20260401-def" {
		t.Errorf("got %+v (%v)", got, err)
	}
}
