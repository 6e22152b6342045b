// Package console is the face of a chat: it reads the user's lines and commands from
// a terminal or a pipe, and shows what the agents do.
package console

import (
	"context"
	"errors"
	"os"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/chat/tty"
	"github.com/openswarm/openswarm/pkg/task"
)

// ErrUnanswered ends a piped chat in which a line came to nothing. The user has been told why.
var ErrUnanswered = errors.New("a line was not answered")

// Terminal is where a console is, and what that can do.
type Terminal struct {
	In, Out, Err *os.File
	// Typed says that a person writes to In, and Redrawn that Out can be.
	Typed, Redrawn bool
	// Coloured allows colours, and ExactColours more than 256.
	Coloured, ExactColours bool
	Verbose                bool
}

// Console shows one team.
type Console struct {
	terminal Terminal
	team     *team.Team
	view     *view
	// screen is nil where the output is plain.
	screen *tty.Screen
}

// New returns a console that has shown nothing yet.
func New(t *team.Team, terminal Terminal) *Console {
	c := &Console{terminal: terminal, team: t, view: &view{
		display: tty.NewPlain(terminal.Out, terminal.Err), palette: palette{team: t, exact: terminal.ExactColours},
		verbose: terminal.Verbose, last: map[string]state{},
	}}
	if terminal.Typed && terminal.Redrawn {
		c.screen = tty.NewScreen(terminal.Out, terminal.Coloured)
		c.view.display = c.screen
	}
	return c
}

// Options are what a chat works with.
type Options struct {
	Connections *chat.Connections
	Sessions    session.Store
	Session     *session.File
	// Dir is where an export goes.
	Dir string
	// AddTask puts a task into the backlog.
	AddTask func(context.Context, task.Text) (task.Task, error)
}

// Chat holds the conversation until the user leaves, the input ends or ctx does.
func (c *Console) Chat(ctx context.Context, opts Options) error {
	l := &loop{
		Console: c, Options: opts, inputs: make(chan tty.Input), handled: make(chan struct{}),
		finished: make(chan outcome),
		conversation: chat.New(chat.Options{
			Team: c.team, Backends: opts.Connections.Backends, Session: opts.Session, Secrets: opts.Connections.Secrets,
			Observe: c.view.observe,
		}),
	}
	l.greet()
	if c.screen == nil {
		l.keyboard = &lines{in: c.terminal.In, typed: c.terminal.Typed, prompts: c.terminal.Err}
	} else {
		editor, err := tty.NewEditor(c.terminal.In, c.screen, l.complete)
		if err != nil {
			return err
		}
		l.keyboard = editor
	}
	err := errors.Join(l.run(ctx), l.keyboard.Close())
	l.takeLeave()
	return err
}
