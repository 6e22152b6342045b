package setup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// tokenText is what any service's token is made of, and what a .env can hold without quotes.
var tokenText = lazyregexp.New(`^[\w.~+/=-]+$`)

// Services returns the services that `init` asks about, in that order. Code hosts come first, since
// they follow on from the project.
func Services(integrations []config.Integration) []integration.Spec {
	var hosts, others []integration.Spec
	for _, spec := range config.OfType[integration.Spec](integrations) {
		switch {
		case spec.Setup == nil:
		case spec.OpenHost != nil:
			hosts = append(hosts, spec)
		default:
			others = append(others, spec)
		}
	}
	return slices.Concat(hosts, others)
}

// serviceInterview is the [integration.Interview] about one service.
type serviceInterview struct {
	*interview
	spec  integration.Spec
	given ServiceAnswers
	block *yaml.Node
}

func (iv *interview) connectServices(ctx context.Context) {
	for _, spec := range Services(iv.cfg.Integrations) {
		if iv.err != nil {
			return
		}
		s := serviceInterview{interview: iv, spec: spec, block: &yaml.Node{Kind: yaml.MappingNode}}
		if given := iv.Services[spec.Name]; given != nil {
			s.given = *given
		}
		spec.Setup.Ask(ctx, s)
		if len(s.block.Content) > 0 {
			iv.plan.config.services = append(iv.plan.config.services, s.scalar(spec.Name), s.block)
		}
	}
}

// checkURLs refuses an address on the command line that a token must not be sent to.
func (iv *interview) checkURLs() {
	for _, spec := range Services(iv.cfg.Integrations) {
		given := iv.Services[spec.Name]
		if given == nil || given.URL == "" {
			continue
		}
		if err := config.CheckURL(given.URL); err != nil {
			iv.refuse("%q will not do: %v", given.URL, err)
		}
	}
}

func (s serviceInterview) Interactive() bool { return !s.TakeDefaults && s.err == nil }
func (s serviceInterview) Env() config.Env   { return s.cfg.Env }
func (s serviceInterview) URL() string       { return s.given.URL }

func (s serviceInterview) Tell(format string, args ...any)        { s.tell(format, args...) }
func (s serviceInterview) Ask(question, suggestion string) string { return s.ask(question, suggestion) }

func (s serviceInterview) LeaveOut(why string) {
	why = strings.TrimSuffix(why, ".")
	if s.given.Choice != "" && s.TakeDefaults {
		s.refuse("--%s cannot be used: %s", s.spec.Setup.ChoiceFlag.Name, why)
	}
	s.tell("%s is left out: %s.", s.spec.Title, why)
}

func (s serviceInterview) ObtainToken(try func(token string) error) string {
	if !s.TakeDefaults {
		s.tell("\n%s", s.spec.Setup.Pitch)
	}
	variable := s.spec.TokenVariables[0]
	token := strings.TrimSpace(s.cfg.Env[variable])
	if token != "" && !strings.HasPrefix(strings.ToLower(s.ask("Use "+variable+", which is set?", "yes")), "y") {
		token = ""
	}
	for s.err == nil {
		if token == "" && !s.TakeDefaults {
			token, s.err = s.person.AskSecret(s.spec.Title + " token (not shown; Enter skips it): ")
		}
		token = strings.TrimPrefix(strings.Trim(token, `"' `), s.spec.Setup.TokenPrefix)
		if token == "" {
			break
		}
		s.secrets.Add(token)
		err := errors.New("that is no token; copy it again, and nothing else")
		if tokenText().MatchString(token) {
			err = try(token)
		}
		switch {
		case err == nil:
			return token
		case s.TakeDefaults:
			s.LeaveOut(err.Error())
			return ""
		}
		s.tell("  %s cannot be used yet: %s.", s.spec.Title, strings.TrimSuffix(err.Error(), "."))
		token = ""
	}
	s.LeaveOut("there is no " + variable)
	return ""
}

// Pick returns the option that the command line or the person wants, or that is the only one.
func (s serviceInterview) Pick(what string, options []integration.Option) string {
	var labels []string
	for _, o := range options {
		isOnlyOne := s.given.Choice == "" && s.TakeDefaults && len(options) == 1
		if isOnlyOne || strings.EqualFold(o.Value, s.given.Choice) {
			return o.Value
		}
		labels = append(labels, o.Label)
	}
	if s.TakeDefaults {
		listed := cmp.Or(strings.Join(labels, "; "), "there is none")
		s.LeaveOut("name one of these with --" + s.spec.Setup.ChoiceFlag.Name + ": " + listed)
		return ""
	}
	chosen := s.choose(what, options)
	if chosen.Value == "" {
		s.LeaveOut("you chose " + none)
	}
	return chosen.Value
}

// SetToken takes another name if the usual variable is set to something else, since the environment's
// value would overrule the file's.
func (s serviceInterview) SetToken(key, token string) {
	name := s.spec.TokenVariables[0]
	for s.cfg.Env[name] != "" && strings.TrimSpace(s.cfg.Env[name]) != token {
		name = "OPENSWARM_" + name
	}
	s.plan.variables = append(s.plan.variables, variable{name, token})
	s.add(key, s.scalar("${"+name+"}"))
}

func (s serviceInterview) Set(key, value string) {
	if value != "" {
		s.add(key, s.scalar(config.Escape(value)))
	}
}

func (s serviceInterview) SetList(key string, values []string) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		list.Content = append(list.Content, s.scalar(config.Escape(value)))
	}
	s.add(key, list)
}

func (s serviceInterview) add(key string, value *yaml.Node) {
	s.block.Content = append(s.block.Content, s.scalar(key), value)
}

// scalar returns text as a node, which has quotes wherever it could be read as something else.
func (s serviceInterview) scalar(text string) *yaml.Node {
	var node yaml.Node
	s.err = cmp.Or(s.err, node.Encode(text))
	return &node
}
