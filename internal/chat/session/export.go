package session

import (
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
)

const maxAsideLength = 1000

// Markdown returns the whole conversation as a document. label names an agent in it.
func (s *Session) Markdown(label func(agent string) string) string {
	blocks := []string{
		"# OpenSwarm Conversation",
		fmt.Sprintf("**Session**: %s\n**Date**: %s\n**Agents**: %s\n**Master**: %s",
			s.Meta.ID, s.Meta.CreatedAt.Time().Format("2006-01-02 15:04:05 MST"), strings.Join(s.Team.Agents, ", "),
			s.Team.Master),
		"---",
	}
	aside := func(text string) string { return "> *" + markdown.Line(text, maxAsideLength) + "*" }
	for _, entry := range s.Events {
		switch event := entry.Event; event.Type {
		case UserMessage:
			blocks = append(blocks, "## You", event.Content)
		case Reply:
			blocks = append(blocks, "## "+label(event.Agent), event.Content)
		case ThreadStart:
			blocks = append(blocks, "> Thread: "+label(event.From)+" → "+label(event.To))
		case ToolStart:
			blocks = append(blocks, aside("["+event.ToolName+"]"))
		case Failure:
			blocks = append(blocks, aside(label(event.Agent)+" failed: "+event.Error))
		case Notice:
			blocks = append(blocks, aside(event.Content))
		}
	}
	return markdown.ForTerminal(strings.Join(blocks, "\n\n") + "\n")
}
