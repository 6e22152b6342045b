package console

import (
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

const (
	frameInterval = 100 * time.Millisecond
	maxToolLines  = 4
)

// state is what an agent is doing, or how that ended.
type state string

const (
	starting state = "starting its gateway"
	thinking state = "thinking"
	writing  state = "writing"
	done     state = "done"
	failed   state = "failed"
	stopped  state = "stopped"
)

// activity is an agent's latest call.
type activity struct {
	name    string
	state   state
	started time.Time
	// took is set once the call has ended.
	took time.Duration
	// tools are the tools that the agent has called since it last wrote.
	tools []string
	// begun says that a piece of the reply has come, and shown that all pieces go to the screen.
	begun, shown bool
}

// lines returns the agent's status line, and a line for each of its latest tools.
func (a *activity) lines(p palette) []styled.Line {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := time.Since(a.started)
	mark := styled.Span{Style: p.of(a.name), Text: string(spinner[int(elapsed/frameInterval)%len(spinner)])}
	switch a.state {
	case done:
		mark, elapsed = styled.Span{Style: success, Text: "✓"}, a.took
	case failed, stopped:
		mark, elapsed = styled.Span{Style: trouble, Text: "✗"}, a.took
	default:
	}
	lines := []styled.Line{
		{
			{Text: "  "},
			mark,
			{Text: " "},
			p.label(a.name),
			{Style: faint, Text: fmt.Sprintf(" %s %.0fs", a.state, elapsed.Seconds())},
		},
	}
	for _, tool := range a.tools[max(len(a.tools)-maxToolLines, 0):] {
		lines = append(lines, styled.Line{{Text: "    "}, mark, {Style: faint, Text: " " + tool}})
	}
	return lines
}
