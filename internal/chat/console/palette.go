package console

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/openswarm/openswarm/internal/chat/styled"
	"github.com/openswarm/openswarm/internal/chat/team"
)

var (
	strong  = styled.Style{Bold: true}
	faint   = styled.Style{Faint: true}
	trouble = styled.Style{Colour: ansi.Red}
	success = styled.Style{Colour: ansi.Green}
	warning = styled.Style{Colour: ansi.Yellow}
)

// palette gives each agent's lines its colour.
type palette struct{ team *team.Team }

func (p palette) of(name string) styled.Style {
	agent, _ := p.team.Agent(name)
	if agent.Colour.Name == "" {
		return strong
	}
	rgb := agent.Colour.RGB
	return styled.Style{Bold: true, Colour: ansi.RGBColor{R: rgb[0], G: rgb[1], B: rgb[2]}}
}

func (p palette) label(name string) styled.Span {
	return styled.Span{Style: p.of(name), Text: p.team.Label(name)}
}

// speaker returns what stands before an agent's reply.
func (p palette) speaker(name string) styled.Span {
	return styled.Span{Style: p.of(name), Text: "● " + p.team.Label(name) + ":"}
}

func (p palette) failure(name, text string) styled.Line {
	return styled.Line{{Style: trouble, Text: "✗ "}, p.label(name), {Style: trouble, Text: " failed: " + text}}
}
