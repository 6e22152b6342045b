package console

import (
	"fmt"

	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/chat/tty"
)

const (
	strong  tty.Style = "1"
	faint   tty.Style = "2"
	trouble tty.Style = "31"
	success tty.Style = "32"
	warning tty.Style = "33"
)

// palette gives each agent's lines its colour.
type palette struct {
	team *team.Team
	// exact says that the terminal has more than 256 colours.
	exact bool
}

func (p palette) of(name string) tty.Style {
	agent, _ := p.team.Agent(name)
	switch colour := agent.Colour; {
	case colour.Name == "":
		return strong
	case p.exact:
		return tty.Style(fmt.Sprintf("1;38;2;%d;%d;%d", colour.RGB[0], colour.RGB[1], colour.RGB[2]))
	default:
		return tty.Style(fmt.Sprintf("1;38;5;%d", colour.Indexed))
	}
}

func (p palette) label(name string) tty.Span {
	return tty.Span{Style: p.of(name), Text: p.team.Label(name)}
}

func (p palette) speech(name, text string) tty.Line {
	return tty.Line{{Style: p.of(name), Text: "● " + p.team.Label(name) + ":"}, {Text: " " + text}}
}

func (p palette) failure(name, text string) tty.Line {
	return tty.Line{{Style: trouble, Text: "✗ "}, p.label(name), {Style: trouble, Text: " failed: " + text}}
}
