package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
)

const usualSize = 3

// usual are the agents that a team has unless the user names others.
var usual = []Member{
	{Name: "master", Role: "Leads the team, and sums up its work."},
	{Name: "researcher", Role: "Finds facts and their sources."},
	{Name: "coder", Role: "Writes and explains code."},
	{Name: "analyst", Role: "Weighs options and evidence."},
	{Name: "writer", Role: "Turns findings into clear prose."},
}

// Answers are the answers that the command line gives. Each list has entries NAME=VALUE for
// one agent, or VALUE for all.
type Answers struct {
	// Agents is a number, or names with commas between them.
	Agents, Master                                        string
	Labels, Colours, Roles, Kinds, URLs, Adapters, Models []string
}

// Person answers the questions that [Answers] leave open.
type Person interface {
	Ask(question string) (string, error)
	Tell(text string)
}

// question has an answer that is given, or else asked for, or else the fallback.
type question struct {
	flag, text      string
	given, fallback string
	// check may be nil.
	check func(answer string) error
}

// interview keeps its first error, after which it asks nothing.
type interview struct {
	answers Answers
	person  Person
	cfg     *config.Config
	err     error
}

// Interview makes a plan. With a nil person, each open question gets its default. cfg says
// which adapters there are. A bad answer on the command line is a [*config.Error].
func Interview(answers Answers, person Person, cfg *config.Config) (Plan, error) {
	iv := &interview{answers: answers, person: person, cfg: cfg}
	var plan Plan
	var names []string
	for i, name := range iv.names() {
		fallback := fmt.Sprint("agent", i)
		if i < len(usual) {
			fallback = usual[i].Name
		}
		name = iv.ask(question{
			flag: "agents", text: fmt.Sprintf("\nName of agent %d", i+1), given: name, fallback: fallback,
			check: newName(names),
		})
		if iv.err != nil {
			return Plan{}, iv.err
		}
		names, plan.Members = append(names, name), append(plan.Members, iv.member(name, plan.Members))
	}
	if iv.err != nil {
		return Plan{}, iv.err
	}
	plan.Master = iv.ask(question{
		flag: "master", text: "\nMaster, who leads the others", given: answers.Master, fallback: names[0],
		check: oneOf(names...),
	})
	for _, entry := range slices.Concat(answers.Labels, answers.Colours, answers.Roles, answers.Kinds, answers.URLs,
		answers.Adapters, answers.Models) {
		if name, _ := splitEntry(entry); name != "" && !slices.Contains(names, name) {
			iv.refuse("%q is for an agent that is not in the team; start it with one of %s and =", entry,
				strings.Join(names, ", "))
		}
	}
	return plan, iv.err
}

// names has an empty one for each that is still to be chosen.
func (iv *interview) names() []string {
	given := iv.answers.Agents
	names := strings.FieldsFunc(given, func(r rune) bool { return r == ',' || r == ' ' })
	if _, err := strconv.Atoi(given); err != nil && len(names) > 0 {
		given = strconv.Itoa(len(names))
	} else {
		names = nil
	}
	size, _ := strconv.Atoi(iv.ask(question{
		flag: "agents", text: "Number of agents", given: given, fallback: strconv.Itoa(usualSize), check: checkSize,
	}))
	if iv.err != nil {
		return nil
	}
	return append(names, make([]string, size-len(names))...)
}

// member takes the defaults for how an agent is reached from the one before it.
func (iv *interview) member(name string, earlier []Member) Member {
	a, m := iv.answers, Member{Name: name}
	about := func(flag, text string, entries []string, fallback string, check func(string) error) string {
		return iv.ask(question{
			flag: flag, text: "  " + text, given: answerFor(name, entries), fallback: fallback, check: check,
		})
	}
	role := "Helps the team."
	if i := slices.IndexFunc(usual, func(u Member) bool { return u.Name == name }); i >= 0 {
		role = usual[i].Role
	}
	letters := []rune(name)
	m.Label = about("label", "Label", a.Labels, strings.ToUpper(string(letters[:1]))+string(letters[1:]), nil)
	m.Colour = strings.ToLower(about("color", "Colour", a.Colours, team.Colours[len(earlier)%len(team.Colours)].Name,
		checkColour))
	m.Role = about("role", "Role, in one sentence", a.Roles, role, nil)

	before := Member{Kind: team.KindWorkspace}
	if len(earlier) > 0 && iv.person != nil {
		before = earlier[len(earlier)-1]
	}
	m.Kind = team.Kind(iv.ask(question{
		flag: "kind", text: "  Kind: workspace (OpenClaw), url (an API) or adapter (such as Claude Code)",
		given: a.kindFor(name), fallback: string(before.Kind),
		check: oneOf(string(team.KindWorkspace), string(team.KindURL), string(team.KindAdapter)),
	}))
	if m.Kind != before.Kind {
		before = Member{}
	}
	switch {
	case m.Kind == team.KindAdapter:
		suggestion := cmp.Or(before.Adapter, iv.cfg.Adapter, cmp.Or(iv.cfg.AdapterNames()...))
		m.Adapter = about("adapter", "Adapter", a.Adapters, suggestion, iv.cfg.CheckAdapter)
	case m.Kind == team.KindURL || answerFor(name, a.URLs) != "":
		m.URL = about("url", "Address of the API", a.URLs, before.URL, team.CheckURL)
	}
	if m.URL != "" {
		m.Model = about("model", "Model", a.Models, before.Model, checkGiven)
	} else {
		m.Model = about("model", "Model, unless it is to use its own default", a.Models, before.Model, nil)
	}
	return m
}

// kindFor prefers what is said of this agent to what is said of all. An address or an adapter implies its kind.
func (a Answers) kindFor(name string) string {
	for _, whom := range []string{name, ""} {
		switch kind := entryFor(whom, a.Kinds); {
		case kind != "":
			return kind
		case entryFor(whom, a.Adapters) != "":
			return string(team.KindAdapter)
		case entryFor(whom, a.URLs) != "":
			return string(team.KindURL)
		}
	}
	return ""
}

func (iv *interview) ask(q question) string {
	for iv.err == nil {
		answer, asked := strings.TrimSpace(q.given), false
		if answer == "" && iv.person != nil {
			answer, iv.err = iv.person.Ask(strings.TrimSuffix(q.text+" ["+q.fallback+"]", " []") + ": ")
			asked = true
		}
		answer = cmp.Or(strings.TrimSpace(answer), q.fallback)
		if q.check == nil || iv.err != nil {
			return answer
		}
		switch err := q.check(answer); {
		case err == nil:
			return answer
		case asked:
			iv.person.Tell(fmt.Sprintf("  That will not do: %v.", err))
		default:
			iv.refuse("--%s %q: %v", q.flag, answer, err)
		}
	}
	return ""
}

func (iv *interview) refuse(format string, args ...any) {
	if iv.err == nil {
		iv.err = &config.Error{Problems: []string{fmt.Sprintf(format, args...)}}
	}
}

func answerFor(name string, entries []string) string {
	return cmp.Or(entryFor(name, entries), entryFor("", entries))
}

func entryFor(whom string, entries []string) string {
	for _, entry := range slices.Backward(entries) {
		if name, value := splitEntry(entry); name == whom {
			return value
		}
	}
	return ""
}

func splitEntry(entry string) (name, value string) {
	if name, value, found := strings.Cut(entry, "="); found && isName(name) {
		return name, value
	}
	return "", entry
}

// isName is stricter than the config, since the name is also used for a folder.
func isName(text string) bool {
	return regexp.MustCompile(`^\pL[\pL\pM\pN_-]{0,63}$`).MatchString(text)
}

func newName(taken []string) func(string) error {
	return func(name string) error {
		if !isName(name) {
			return errors.New("a name starts with a letter, and has up to 64 letters, digits, dashes and underscores")
		}
		if slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }) {
			return errors.New("another agent has that name; choose a new one")
		}
		return nil
	}
}

func oneOf(choices ...string) func(string) error {
	return func(answer string) error {
		if !slices.Contains(choices, answer) {
			return errors.New("choose one of " + strings.Join(choices, ", "))
		}
		return nil
	}
}

func checkSize(answer string) error {
	if size, err := strconv.Atoi(answer); err != nil || size < 1 || size > team.MaxAgents {
		return fmt.Errorf("a team has from 1 to %d agents", team.MaxAgents)
	}
	return nil
}

func checkColour(answer string) error {
	if _, ok := team.ColourNamed(answer); !ok {
		return errors.New("choose one of " + team.ColourNames())
	}
	return nil
}

func checkGiven(answer string) error {
	if answer == "" {
		return errors.New("an API needs the name of one of its models")
	}
	return nil
}
