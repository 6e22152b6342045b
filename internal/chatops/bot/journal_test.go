package bot_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/pkg/task"
)

// wantOneOrder checks, once the bot has answered all before, that one task exists and one reply has the words.
func (f *fixture) wantOneOrder(words string) {
	f.t.Helper()
	f.fake.Say(alice, "!turbo")
	f.message("urbo")
	tasks, err := f.store.Tasks(f.t.Context())
	must(f.t, err)
	replies := slices.DeleteFunc(f.fake.Messages(), func(m fakechat.Message) bool {
		return !strings.Contains(m.Content, words)
	})
	if len(tasks) != 1 || len(replies) != 1 {
		f.t.Fatalf("got %d tasks and %d replies with %q, want one of each", len(tasks), len(replies), words)
	}
}

func TestACommandThatWasReadJustBeforeACrashIsCarriedOutOnce(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	f.stopAtCommand.Store(true)
	f.fake.Say(alice, "!dev shop Add a cart")
	f.awaitLog(f.title + " command")
	f.fake.Await(t, "the bot stop", func() bool { return !f.fake.Connected() })
	f.disconnect()

	f.connect().wantOneOrder("is ordered")
	f.disconnect()
	f.connect().wantOneOrder("is ordered")
}

// crashAtReply orders a task, and stops the bot just before or after its reply lands.
func (f *fixture) crashAtReply(landed bool) {
	f.t.Helper()
	f.fake.OnPost(func(post fakechat.Post) fakechat.Fate {
		if post.Applied != landed {
			return fakechat.Proceed
		}
		f.stop()
		return fakechat.HangUp
	})
	f.fake.Say(alice, "!dev shop Add a cart")
	f.fake.Await(f.t, "the bot stop", func() bool { return !f.fake.Connected() })
	f.disconnect()
	f.fake.OnPost(nil)
	f.fake.ExpireNonces()
}

func TestAReplyThatACrashCutShortArrivesOnce(t *testing.T) {
	t.Parallel()
	forEachService(t, func(t *testing.T, setup func(*testing.T) *fixture) {
		for _, landed := range []bool{false, true} {
			f := setup(t).connect()
			f.crashAtReply(landed)
			f.connect().wantOneOrder("is ordered")
		}
	})
}

func TestACommandThatTookEffectJustBeforeACrashIsAnsweredAndNotRepeated(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	f.crashAtReply(false)
	// This is the database as it was between the command's transaction and the storing of its reply.
	_, err := f.store.DB().ExecContext(t.Context(), `UPDATE chatops_commands SET reply = ''`)
	must(t, err)
	f.connect().wantOneOrder("`!dev` was carried out")
}

func TestASlashCommandThatWasAcknowledgedJustBeforeACrashIsCarriedOut(t *testing.T) {
	t.Parallel()
	forEachService(t, func(t *testing.T, setup func(*testing.T) *fixture) {
		f := setup(t).connect()
		f.add(task.Text{Title: "Add a cart"})
		f.stopAtCommand.Store(true)
		var answer fakechat.Answer
		var person sync.WaitGroup
		person.Go(func() { answer = f.fake.Slash(t, f.channelID, alice, "cancel", "id:T1") })
		f.awaitLog(f.title + " command")
		f.fake.Await(t, "the bot stop", func() bool { return !f.fake.Connected() })
		f.disconnect()
		f.wantStatus("T1", task.AwaitingApproval)

		f.connect()
		person.Wait()
		wantAll(t, answer.Content, "T1", "is being stopped")
		f.wantStatus("T1", task.Cancelled)
	})
}
