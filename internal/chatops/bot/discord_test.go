package bot_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops/discord"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestALostAnswerLeavesOneReport(t *testing.T) {
	t.Parallel()
	for name, expired := range map[string]bool{"nonce remembered": false, "nonce expired": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setupDiscord(t).drive(nil)
			var lost atomic.Bool
			f.fake.OnPost(func(post fakechat.Post) fakechat.Fate {
				if !post.Applied || lost.Swap(true) {
					return fakechat.Proceed
				}
				if expired {
					f.fake.ExpireNonces()
				}
				return fakechat.HangUp
			})
			f.add(task.Text{Title: "Once"})
			f.message("needs approval")
			// A task's reports come in order, so this one shows that the first has settled.
			_, err := f.control.Cancel(t.Context(), "T1", "the test")
			must(t, err)
			f.message("was cancelled")
			if got := f.fake.Messages(); len(got) != 2 {
				t.Errorf("got %+v, want one request and one cancellation", got)
			}
		})
	}
}

func TestEffectsWithTheSameWordsBothArrive(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	for range 2 {
		delivery := firstTry(task.Task{ID: "T1"}, task.EventFeedback, "Add a test.")
		delivery.Tries = 2
		must(t, f.bot.Deliver(t.Context(), delivery))
	}
	if got := f.fake.MessagesIn(f.card().ID); len(got) != 2 {
		t.Errorf("got %+v, want two messages", got)
	}
}

func TestDeliverClassifiesFailures(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	wantFailure := func(code task.ReasonCode, final bool) task.Reason {
		t.Helper()
		err := f.bot.Deliver(t.Context(), firstTry(task.Task{ID: "T1"}, task.EventStarted, ""))
		failure, ok := errors.AsType[*outbox.Error](err)
		if !ok || failure.Reason.Code != code || failure.Final != final {
			t.Fatalf("got %#v, want the code %s and Final %t", err, code, final)
		}
		return failure.Reason
	}
	f.fake.OnPost(func(fakechat.Post) fakechat.Fate { return fakechat.Refuse })
	wantAll(t, wantFailure(task.ReasonOutage, true).Text, "moderation")
	f.fake.RateLimitFor(time.Hour)
	if wait := time.Until(wantFailure(task.ReasonRateLimited, false).Until); wait < 59*time.Minute {
		t.Errorf("got a wait of %s, want an hour", wait)
	}
	f.discord.SetDenied(true)
	wantAll(t, wantFailure(task.ReasonCredentials, false).Text, "Send Messages")
	f.fake.SetDown(true)
	wantFailure(task.ReasonOutage, false)
}

func TestAReportWaitsOutA429(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t).drive(nil)
	f.fake.RateLimitFor(2 * time.Second)
	f.add(task.Text{Title: "Patient"})
	f.message("needs approval")
	if got := f.discord.Counts(); got.RateLimited > 1 || got.Posts != got.RateLimited+1 {
		t.Errorf("got %+v, want no try before the time that Discord named", got)
	}
}

func TestALostConnectionShowsUntilItIsBack(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*fakediscord.Server){
		"dropped": (*fakediscord.Server).Drop, "frozen": (*fakediscord.Server).Freeze,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setupDiscord(t)
			f.discord.SetHeartbeatInterval(500 * time.Millisecond)
			f.connect().add(task.Text{Title: "Waiting"})
			f.ask("!status")

			f.discord.SetGreeting(fakediscord.AskToReconnect)
			fault(f.discord)
			f.fake.Say(alice, "!approve T1")
			f.awaitProblem(task.ReasonOutage)
			wantAll(t, f.report(task.Task{ID: "T2"}, task.EventStarted, "").Content, "has started")

			f.discord.SetGreeting(fakediscord.Normal)
			f.awaitProblem("")
			f.message("**T1** is approved")
		})
	}
}

func TestARefusedBotSaysWhatToChangeAndKeepsRunning(t *testing.T) {
	t.Parallel()
	for mentions, wrongToken := range map[string]bool{"discord.token": true, "Message Content Intent": false} {
		t.Run(mentions, func(t *testing.T) {
			t.Parallel()
			f := setupDiscord(t, func(d *discord.Options) {
				if wrongToken {
					d.Token = "wrong"
				}
			}).drive(nil)
			f.discord.RefuseIntent()
			f.background(func(ctx context.Context) {
				f.bot.Run(ctx)
				if ctx.Err() == nil {
					t.Error("Run returned before its context ended")
				}
			})
			wantAll(t, f.awaitProblem(task.ReasonCredentials).Text, mentions)
			wantAll(t, f.status().String(), "discord gateway", mentions)
			if !wrongToken {
				wantAll(t, f.message("**Alert**").Content, mentions)
			}
			logged, tries := f.logs.FilterLevelExact(zap.ErrorLevel).Len(), f.discord.Counts().Identifies
			if logged != 1 || tries != 1 {
				t.Errorf("got %d errors in the log and %d tries, want one of each", logged, tries)
			}
		})
	}
}
