// Package console is the face of a chat: it reads the user's lines and commands from
// a terminal or a pipe, and shows what the agents do.
package console

import (
	"context"
	"errors"
	"os"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/screen"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/pkg/task"
)

// ErrUnanswered ends a piped chat in which a line came to nothing. The user has been told why.
var ErrUnanswered = errors.New("a line was not answered")

// Terminal is where a console is, and what that can do.
type Terminal struct {
	In, Out, Err *os.File
	// Typed says that a person writes to In, and Redrawn that Out can be.
	Typed, Redrawn    bool
	Coloured, Verbose bool
}

func (t Terminal) hasScreen() bool { return t.Typed && t.Redrawn }

// Console shows one team.
type Console struct {
	terminal Terminal
	team     *team.Team
	view     *view
}

// New returns a console that has shown nothing yet.
func New(t *team.Team, terminal Terminal) *Console {
	return &Console{terminal: terminal, team: t, view: &view{
		display: &plain{out: terminal.Out, notes: terminal.Err}, palette: palette{team: t},
		verbose: terminal.Verbose, last: map[string]state{},
	}}
}

// onScreen shows the view on a screen for as long as work takes.
func (c *Console) onScreen(opts screen.Options, work func(*screen.Screen) error) error {
	opts.Out, opts.Coloured = c.terminal.Out, c.terminal.Coloured
	opened := screen.Open(opts)
	before := c.view.swapDisplay(opened)
	err := work(opened)
	c.view.swapDisplay(before)
	return errors.Join(err, opened.Close())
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
		Console: c, Options: opts, inputs: make(chan screen.Input), handled: make(chan struct{}),
		finished: make(chan outcome),
		conversation: chat.New(chat.Options{
			Team: c.team, Backends: opts.Connections.Backends, Session: opts.Session, Secrets: opts.Connections.Secrets,
			Observe: c.view.observe,
		}),
	}
	defer l.takeLeave()
	if !c.terminal.hasScreen() {
		return l.run(ctx, &lines{in: c.terminal.In, typed: c.terminal.Typed, prompts: c.terminal.Err})
	}
	return c.onScreen(screen.Options{In: c.terminal.In, Complete: l.complete}, func(opened *screen.Screen) error {
		return l.run(ctx, opened)
	})
}
