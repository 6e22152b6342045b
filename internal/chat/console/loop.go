package console

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/screen"
	"github.com/openswarm/openswarm/internal/chat/styled"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxMessageBytes = 1 << 20

var errTooLong = errors.New("the message is longer than 1 MiB, and was not sent; send it in parts")

// keyboard is a [screen.Screen] or [lines].
type keyboard interface {
	Read(deliver func(screen.Input))
	SetPrompt(styled.Line)
	Discard()
}

// outcome is what came of a piece of work.
type outcome struct {
	// draft is set by the work of /task.
	draft *task.Text
	err   error
}

// loop is a chat in progress. One goroutine has all of its fields but the channels.
type loop struct {
	*Console
	Options
	conversation *chat.Conversation
	keyboard     keyboard

	// The keyboard waits for handled after each input, which may change what the next key does.
	inputs   chan screen.Input
	handled  chan struct{}
	finished chan outcome

	// running has the means to stop each piece of work of this turn, and busy counts those that have not finished.
	running []context.CancelFunc
	busy    int
	// draft awaits the user's yes or no.
	draft *task.Text
	// unanswered says that some line came to nothing.
	unanswered bool
	leaving    bool
}

func (l *loop) run(ctx context.Context, keys keyboard) (err error) {
	l.keyboard = keys
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT)
	defer signal.Stop(signals)
	defer l.stopTurn()
	l.greet()
	l.prompt()
	go l.keyboard.Read(func(input screen.Input) {
		l.inputs <- input
		<-l.handled
	})
	for frames := time.Tick(frameInterval); !l.leaving; {
		inputs := l.inputs
		if !l.terminal.Typed && l.busy > 0 {
			inputs = nil // each piped line is a turn of its own
		}
		select {
		case <-ctx.Done():
			l.leaving, l.unanswered = true, l.unanswered || l.busy > 0
		case input := <-inputs:
			err = input.Err
			l.handle(ctx, input)
			if !l.leaving {
				l.handled <- struct{}{}
			}
		case result := <-l.finished:
			l.finish(result)
		case <-signals:
			l.interrupt("")
			if !l.terminal.Typed { // or the script would go on with its next line
				l.leaving, l.unanswered = true, true
			}
		case <-frames:
			l.view.animate()
		}
	}
	if err == nil && l.unanswered && !l.terminal.Typed {
		return ErrUnanswered
	}
	return err
}

func (l *loop) handle(ctx context.Context, input screen.Input) {
	switch input.Kind {
	case screen.Ended:
		l.leaving = true
	case screen.Interrupted:
		l.interrupt(input.Text)
	case screen.Entered:
		l.enter(ctx, strings.TrimSpace(input.Text))
		l.prompt()
	}
}

// interrupt undoes the first there is of: a turn, a half-typed line, a draft, the chat.
func (l *loop) interrupt(typed string) {
	switch {
	case l.busy > 0:
		l.stopTurn()
		l.view.note(warning, "! Stopped. What was said so far is saved.")
	case typed != "":
		l.keyboard.Discard()
	case l.draft != nil:
		l.dropDraft()
	default:
		l.leaving = true
	}
	l.prompt()
}

func (l *loop) enter(ctx context.Context, text string) {
	if len(text) > maxMessageBytes {
		l.complain(errTooLong.Error())
		return
	}
	if text != "" && l.terminal.hasScreen() {
		l.view.print(nil, append(l.promptLine(), styled.Span{Text: text}))
	}
	if l.answerDraft(ctx, text) || text == "" || l.command(ctx, text) {
		return
	}
	work := l.conversation.Hear(text)
	if len(work) == 0 {
		l.view.note(faint, l.team.Label(l.team.Master)+" gets that at its next step.")
	}
	for _, do := range work {
		l.start(ctx, func(ctx context.Context) outcome { return outcome{err: do(ctx)} })
	}
}

func (l *loop) start(ctx context.Context, work func(context.Context) outcome) {
	ctx, cancel := context.WithCancel(ctx)
	l.running, l.busy = append(l.running, cancel), l.busy+1
	go func() {
		defer cancel()
		l.finished <- work(ctx)
	}()
}

func (l *loop) finish(result outcome) {
	l.unanswered = l.unanswered || result.err != nil
	l.busy--
	if l.busy == 0 {
		l.running = nil
		l.view.endTurn()
	}
	if result.draft != nil {
		l.offerDraft(result.draft)
	}
	l.prompt()
}

// stopTurn returns once all work has ended, so that the next message cannot be left to work that is ending.
func (l *loop) stopTurn() {
	for _, cancel := range l.running {
		cancel()
	}
	for ; l.busy > 0; l.busy-- {
		<-l.finished
	}
	l.running = nil
	l.view.endTurn()
}

func (l *loop) promptLine() styled.Line {
	if l.draft != nil {
		return styled.Line{{Style: strong, Text: "Add it to the backlog? [y/n] "}}
	}
	return styled.Line{{Style: strong, Text: "you > "}}
}

func (l *loop) prompt() {
	if !l.leaving && (l.terminal.hasScreen() || l.busy == 0) {
		l.keyboard.SetPrompt(l.promptLine())
	}
}

// complain says why a line came to nothing.
func (l *loop) complain(text string) {
	l.unanswered = true
	l.view.note(trouble, "✗ "+text)
}
