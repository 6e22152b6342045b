package inbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/store"
)

const defaultCatchUpPatience = 20 * time.Second

func (in *inbox) catchUpPatience() time.Duration {
	return cmp.Or(in.CatchUpPatience, defaultCatchUpPatience)
}

// loadBookmark reads the channel's bookmark. A channel without one starts at the present:
// what was said before the bot first listened was not said to it.
func (in *inbox) loadBookmark(ctx context.Context) {
	bookmark, err := in.Store.Bookmark(ctx, in.channel)
	if err != nil && ctx.Err() == nil {
		in.Logger.Error("cannot tell which "+in.service.Title+" commands were missed, so none is caught up on",
			zap.Error(err))
	}
	in.bookmark = chatops.Position(bookmark)
	if bookmark == 0 {
		in.advance(ctx, in.Transport.PositionBefore(time.Now()))
	}
}

// advance moves the bookmark. If that cannot be saved, the command still goes
// ahead: it may be the one that stops a run, and its handler can tell of the trouble.
func (in *inbox) advance(ctx context.Context, to chatops.Position) {
	if to <= in.bookmark {
		return
	}
	in.bookmark = to
	err := in.Store.Update(ctx, func(tx *store.Tx) error { return tx.SaveBookmark(ctx, in.channel, int64(to)) })
	if err != nil && ctx.Err() == nil {
		in.Logger.Error("cannot record how far "+in.service.Title+" has been read, so a restart may repeat a command",
			zap.Error(err))
	}
}

// catchUp handles what was written since the bookmark.
// A new session does not replay those messages, and its own messages wait until the catch-up is done.
func (in *inbox) catchUp(ctx context.Context) {
	var missed []Command
	err := chatops.Retry(ctx, in.catchUpPatience(), func(ctx context.Context) (err error) {
		missed, err = in.findMissed(ctx)
		return err
	})
	if err != nil && ctx.Err() == nil {
		in.reportFailedCatchUp(err)
	}

	// The sort is stable, so if a command is in both the journal and history, the journal's copy counts.
	missed = append(in.takeUnfinished(ctx), missed...)
	slices.SortStableFunc(missed, func(a, b Command) int { return cmp.Compare(a.position, b.position) })
	var old []Command
	for _, command := range missed {
		switch {
		case ctx.Err() != nil, !in.claim(ctx, command):
		case !command.owedReply.IsBlank():
			in.replies <- reply{
				to: command, message: command.owedReply, mayHaveLanded: true, answers: []Command{command},
			}
		case command.isTooOld():
			old = append(old, command)
		default:
			in.decline(old)
			old = nil
			in.handle(ctx, command)
		}
	}
	in.decline(old)
}

func (in *inbox) reportFailedCatchUp(err error) {
	in.Logger.Warn("cannot look for missed "+in.service.Title+" commands", zap.Error(err))
	if !chatops.IsTransient(err) {
		return
	}
	notice := chatops.Message{
		Head: "The bot could not look for commands that were sent while it was away. Send again any that got no reply.",
	}
	// The notice answers no message, so it gets an id of its own by which to land once.
	in.replies <- reply{to: Command{id: strconv.FormatInt(time.Now().UnixNano(), 10)}, message: notice}
}

// takeUnfinished returns, once, the commands from the journal that still count.
func (in *inbox) takeUnfinished(ctx context.Context) []Command {
	var commands []Command
	for _, command := range in.unfinished {
		if in.wasShownAsFailed(ctx, command) {
			in.forget(ctx, command)
		} else {
			commands = append(commands, command)
		}
	}
	in.unfinished = nil
	return commands
}

// wasShownAsFailed reports whether a journalled interaction was never acknowledged. The service
// has then told its author that it failed. For an interaction that is too old, the service can no longer tell.
func (in *inbox) wasShownAsFailed(ctx context.Context, command Command) bool {
	if command.interaction == nil || !command.owedReply.IsBlank() || command.isTooOld() {
		return false
	}
	var acknowledged bool
	err := chatops.Retry(ctx, in.catchUpPatience(), func(ctx context.Context) (err error) {
		acknowledged, err = command.interaction.WasAcknowledged(ctx)
		return err
	})
	return err == nil && !acknowledged
}

// findMissed returns the commanders' commands and replies since the bookmark.
func (in *inbox) findMissed(ctx context.Context) ([]Command, error) {
	history, err := in.readHistory(ctx)
	if err != nil {
		return nil, err
	}
	var missed []Command
	allowed := map[string]bool{}
	for _, incoming := range history {
		command := in.parse(incoming)
		if command.isChatter() {
			continue
		}
		if _, known := allowed[command.UserID]; !known {
			allowed[command.UserID], err = in.isCommander(ctx, incoming.User)
			if err != nil {
				return nil, err
			}
		}
		if allowed[command.UserID] {
			missed = append(missed, command)
		}
	}
	return missed, nil
}

// readHistory returns what was written since the bookmark, in the channel and in the active threads that are left.
func (in *inbox) readHistory(ctx context.Context) ([]chatops.Incoming, error) {
	threads, err := in.Handler.ActiveThreads(ctx)
	if err != nil {
		in.Logger.Error("cannot list the threads in which to look for missed "+in.service.Title+" messages",
			zap.Error(err))
	}
	history, err := in.Transport.History(ctx, "", in.bookmark)
	if err != nil {
		return nil, err
	}
	for _, threadID := range threads {
		inThread, err := in.Transport.History(ctx, threadID, in.bookmark)
		if err != nil && !chatops.IsKind(err, chatops.Unavailable) {
			return nil, err
		}
		history = append(history, inThread...)
	}
	return history, nil
}

// isCommander asks the service for the user's roles, which history leaves out, if those could matter.
func (in *inbox) isCommander(ctx context.Context, user chatops.User) (bool, error) {
	if allowed := in.Commanders.Allow(user); allowed || len(in.Commanders.Roles) == 0 {
		return allowed, nil
	}
	roles, err := in.Transport.Roles(ctx, user.ID)
	return in.Commanders.Allow(chatops.User{ID: user.ID, Roles: roles}), err
}

// decline says, once in each place, that commands were too old to be carried out.
func (in *inbox) decline(old []Command) {
	for len(old) > 0 {
		first := old[0]
		isHere := func(command Command) bool { return command.ThreadID == first.ThreadID }
		here := slices.DeleteFunc(slices.Clone(old), func(command Command) bool { return !isHere(command) })
		old = slices.DeleteFunc(old, isHere)
		what := "1 message"
		if len(here) > 1 {
			what = fmt.Sprintf("%d messages", len(here))
		}
		notice := fmt.Sprintf("Ignored %s older than ten minutes, sent from %s on while the bot was away. "+
			"Send again what you still want done.", what, in.Transport.DateTime(first.MissedAt))
		in.replies <- reply{to: first, message: chatops.Message{Head: notice}, answers: here}
	}
}
