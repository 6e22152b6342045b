package console

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/styled"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/markdown"
)

const (
	maxListedSessions = 20
	maxListedPreview  = 60
)

type command struct {
	name, help string
	// run gets the text that follows the name.
	run func(ctx context.Context, rest string)
}

func (l *loop) commands() []command {
	simple := func(run func()) func(context.Context, string) { return func(context.Context, string) { run() } }
	leave := simple(func() { l.leaving = true })
	return []command{
		{"/status", "Show the team, and what each agent is doing", simple(l.showStatus)},
		{"/sessions", "List the saved conversations", simple(l.listSessions)},
		{"/export", "Write this one to a Markdown file", simple(l.export)},
		{"/task", "Turn it into a backlog task; add words to say which part", l.draftTask},
		{"/clear", "Clear the screen; the agents forget nothing", simple(l.view.clear)},
		{"/help", "Show this list", simple(l.help)},
		{"/quit", "Leave", leave},
		{"/exit", "Leave", leave},
	}
}

// command reports whether text was one. A path, such as /etc/hosts, is not.
func (l *loop) command(ctx context.Context, text string) bool {
	name := strings.Fields(text)[0]
	if strings.LastIndex(name, "/") != 0 {
		return false
	}
	commands := l.commands()
	if i := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		commands[i].run(ctx, strings.TrimSpace(text[len(name):]))
	} else {
		l.complain(fmt.Sprintf("%.80s is no command. These are:", name))
		l.help()
	}
	return true
}

// complete is called from the screen's goroutine, and reads nothing that changes.
func (l *loop) complete(word string) []string {
	var words []string
	for _, name := range l.team.Names() {
		words = append(words, "@"+name)
	}
	for _, c := range l.commands() {
		words = append(words, c.name)
	}
	return slices.DeleteFunc(words, func(candidate string) bool {
		return word == "" || !strings.HasPrefix(candidate, word)
	})
}

func (l *loop) help() {
	for _, c := range l.commands() {
		l.view.print(styled.Line{{Style: strong, Text: fmt.Sprintf("%-11s", c.name)}, {Text: c.help}})
	}
	l.view.print(styled.Line{
		{
			Style: faint, Text: "Start with @name to write to that agent. Tab completes, " +
				"Alt+Enter starts a new line, and Ctrl+C stops a turn.",
		},
	})
}

func (l *loop) showStatus() {
	for _, agent := range l.team.Agents {
		name := " @" + agent.Name
		if agent.Name == l.team.Master {
			name += " (master)"
		}
		doing := cmp.Or(l.view.stateOf(agent.Name), "not asked yet")
		l.view.print(styled.Line{
			l.view.palette.label(agent.Name),
			{Text: name + ": " + string(doing)},
			{Style: faint, Text: " · " + whereabouts(agent)},
		})
	}
	l.view.print(styled.Line{
		{
			Style: faint, Text: fmt.Sprintf("Session %s · mention depth %d · timeout %s", l.Session.Meta.ID,
				l.team.MaxMentionDepth, l.team.Timeout),
		},
	})
}

func whereabouts(agent team.Agent) string {
	place := string(agent.Kind) + " " + cmp.Or(agent.Workspace, agent.Adapter, agent.Address())
	if agent.Model != "" {
		place += ", " + agent.Model
	}
	return place
}

func (l *loop) listSessions() {
	recent, err := l.Sessions.Recent(maxListedSessions)
	if err != nil {
		l.complain(fmt.Sprintf("The sessions cannot be listed: %v", err))
		return
	}
	for _, meta := range recent {
		l.view.print(styled.Line{
			{Style: strong, Text: meta.ID},
			{Style: faint, Text: fmt.Sprintf("  %-15s ", humanize.Time(meta.UpdatedAt.Time()))},
			{Text: markdown.Line(meta.Preview, maxListedPreview)},
		})
	}
	advice := "Resume one with `openswarm chat --session ID`."
	if len(recent) == 0 {
		advice = "No conversation has been saved yet."
	}
	l.view.print(styled.Line{{Style: faint, Text: advice}})
}

func (l *loop) export() {
	var document string
	l.conversation.Look(func(file *session.File) { document = file.Markdown(l.team.Label) })
	path := filepath.Join(l.Dir, "openswarm-"+l.Session.Meta.ID+".md")
	if err := atomicfile.Write(path, []byte(document)); err != nil {
		l.complain(fmt.Sprintf("The export was not written: %v. Make this folder writable, "+
			"or resume the session in another.", err))
		return
	}
	l.view.print(styled.Line{{Text: "Wrote " + path}})
}
