package squad

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
)

const maxQuotedAccess = 1000

// Receipt tells a person what a squad brings, and what it asks of them.
type Receipt struct {
	Squad string `json:"squad"`
	Origin
	Skills        []string       `json:"skills"`
	Servers       []ServerUse    `json:"mcps,omitempty"`
	Hooks         []Hook         `json:"hooks,omitempty"`
	Prerequisites []Prerequisite `json:"prerequisites,omitempty"`
	Asks          Access         `json:"asks"`
	// WriteAccess is that section of its manifest.
	WriteAccess string `json:"writeAccess,omitempty"`
	// Kept are the user's own files and parts, which stand in for the marketplace's.
	Kept []string `json:"kept,omitempty"`
}

// ServerUse is an MCP server, with its command line or address.
type ServerUse struct {
	Name string `json:"name"`
	Runs string `json:"runs"`
}

// Prerequisite is a file that says what a person must set up for a skill.
type Prerequisite struct {
	Skill string `json:"skill"`
	Path  string `json:"path"`
}

func (l Library) receiptFor(kit Kit) (Receipt, error) {
	r := Receipt{Squad: kit.Squad.Name, WriteAccess: kit.Squad.Section("Write Access")}
	for _, c := range kit.Components() {
		hooks, err := c.hooks()
		if err != nil {
			return r, err
		}
		r.Hooks = append(r.Hooks, hooks...)
		r.Asks = Access{
			Read: union(r.Asks.Read, c.Asks.Read), Write: union(r.Asks.Write, c.Asks.Write),
			Env: union(r.Asks.Env, c.Asks.Env), Project: r.Asks.Project || c.Asks.Project,
		}
	}
	for _, skill := range kit.Skills {
		r.Skills = append(r.Skills, skill.Name)
		if skill.Prerequisite != "" {
			r.Prerequisites = append(r.Prerequisites, Prerequisite{
				Skill: skill.Name, Path: l.path(path.Join(string(skill.part), skill.Prerequisite)),
			})
		}
	}
	for _, server := range kit.Servers {
		if !server.IsOwn() {
			runs := cmp.Or(server.URL, server.HTTPURL,
				strings.Join(append([]string{server.Command}, server.Args...), " "))
			r.Servers, r.Asks.Env = append(r.Servers, ServerUse{Name: server.Name, Runs: runs}), union(r.Asks.Env,
				server.variables())
		}
	}
	return r, nil
}

// variables returns the environment variables that the server's settings refer to, but for the ones that every process
// has.
func (s Server) variables() []string {
	var names []string
	settings := slices.Concat(s.Args, []string{s.URL, s.HTTPURL}, slices.Collect(maps.Values(s.Env)),
		slices.Collect(maps.Values(s.Headers)))
	os.Expand(strings.Join(settings, " "), func(reference string) string {
		name, _, _ := strings.Cut(reference, ":")
		if len(name) > 1 && !slices.Contains([]string{"HOME", "PATH", "PWD", "USER", "TMPDIR"}, name) {
			names = append(names, name)
		}
		return ""
	})
	return names
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func note(notes *strings.Builder, label string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(notes, "%s: %s\n", label, strings.Join(items, ", "))
	}
}

// Notes words the receipt.
func (r Receipt) Notes() string {
	var notes strings.Builder
	from := r.Marketplace
	if r.Commit != "" {
		from += ", at commit " + r.Commit
	}
	note(&notes, "From", []string{from})
	note(&notes, "Skills", r.Skills)
	note(&notes, "Your own version stays", r.Kept)
	for _, server := range r.Servers {
		fmt.Fprintf(&notes, "MCP server %s: %q\n", server.Name, server.Runs)
	}
	for _, hook := range r.Hooks {
		fmt.Fprintf(&notes, "Hook of %s, under %s, on %s: %q\n", hook.Owner, hook.Runtime, hook.Event, hook.Command)
	}

	if r.Asks.Project {
		notes.WriteString("It reads a copy of the project that you dispatch it from, if the config allows that project.\n")
	}

	var asks strings.Builder
	note(&asks, "- variables (env)", r.Asks.Env)
	note(&asks, "- to read (read)", r.Asks.Read)
	note(&asks, "- to write (write)", r.Asks.Write)
	if r.WriteAccess != "" {
		note(&asks, `- under "Write Access" in its manifest`, []string{markdown.Line(r.WriteAccess, maxQuotedAccess)})
	}
	if asks.Len() > 0 {
		fmt.Fprintf(&notes,
			"\nIt asks for:\n%sBeyond its operation's folder, it gets only what you grant under squads.%s in "+
				"the config.\n", &asks, r.Squad)
	}

	if len(r.Prerequisites) > 0 {
		notes.WriteString("\nPrerequisites:\n")
		for _, needed := range r.Prerequisites {
			fmt.Fprintf(&notes, "- skill %q requires setup: %s\n", needed.Skill, needed.Path)
		}
		notes.WriteString("See to these before the squad's first operation.\n")
	}
	return notes.String()
}
