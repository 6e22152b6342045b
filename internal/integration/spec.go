// Package integration says what an outside service offers to OpenSwarm. Each adapter has a [Spec], and
// package builtin lists them. The config, its schema, the secrets, `doctor`, `init`, the webhook
// endpoints, health and the daemon's wiring all come from that list.
package integration

import (
	"context"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/accesstoken"
	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/tracker"
)

// Spec is a service's entry in the list of integrations. It needs a Name, a Title and at least one
// of the Open functions, each of which makes it a service of that kind. [Check] has the further rules.
type Spec struct {
	// Name is in lower case, and never changes: it is the key of the service's block in the config, the
	// destination of its effects and the source of its tasks. Title is what people call the service.
	Name, Title string

	// NewSection returns the defaults of the service's config. A service without one is always on.
	// The section of a code host must embed [config.CodeHost].
	NewSection func() config.Section
	// TokenVariables hold the service's token by convention. Their values are secrets whatever the config
	// says. `init` offers to use the first, and `run --pr` takes any for a code host that has no token.
	TokenVariables []string
	// IgnoredKeys are the config keys that the TypeScript OpenSwarm has in the service's block,
	// and that have no effect here.
	IgnoredKeys []string
	// ProjectKey, if set, is the key by which a project names the tracker's project whose issues belong to it.
	ProjectKey string
	// Subjects are the names, besides Name, under which the service's current problems are stored, such as
	// [tracker.Info.ReadSubject]. Health shows those problems under Title, and they are forgotten when the
	// service is turned off.
	Subjects []string

	// No Open function makes a request. Each is called only while the service is on, except OpenHost:
	// a code host knows its addresses without a token.
	OpenTracker func(Deps) (tracker.Tracker, error)
	OpenHost    func(Deps) (codehost.Host, error)
	OpenChat    func(Deps) (chatops.Transport, chatops.Commanders, error)
	// OpenReporter returns the sender that gets every report.
	OpenReporter func(Deps) outbox.Sender
	// OpenNotifier returns the sender for the operations that choose this service. It sends each effect's Body.
	OpenNotifier func(Deps) outbox.Sender
	// CheckNotifier, if set, returns an error unless the notifier has all that it needs from outside the config.
	CheckNotifier func(*config.Config) error

	// Webhook, if set, is served at /NAME, with the secret in webhooks.NAMESecret.
	Webhook *inbound.Webhook
	// Doctor checks a service that is on, and changes nothing there. A tracker, a code host and a chat service
	// must have one. `doctor` itself checks a code host's repositories.
	Doctor func(ctx context.Context, deps Deps, findings Findings)
	// Setup, if set, is the service's part of `init`.
	Setup *Setup
}

// Deps are what a service is opened with.
type Deps struct {
	// Config has the service's section, which [config.SectionOf] returns.
	Config *config.Config
	// Token and Repos are set for a code host, and give the keys of its [config.CodeHost] as they are now.
	// Ask them anew for each use: they can change while the daemon runs.
	Token func() string
	Repos func() []string

	// Tokens is where a service keeps the access tokens that it renews. It is nil where no database is open.
	Tokens accesstoken.Store

	Secrets *redact.Secrets
	Logger  *zap.Logger
}

// Findings takes what a [Spec.Doctor] has seen. Each fix says what the user should do.
type Findings interface {
	Pass(detail string)
	// Warn is for what keeps OpenSwarm from working as well as it could, and Fail for what stops it.
	Warn(detail, fix string)
	Fail(detail, fix string)
}

// Specs returns the services that cfg was loaded with, whether or not they are on.
func Specs(cfg *config.Config) []Spec { return config.OfType[Spec](cfg.Integrations) }

// Kind returns the parts that the service plays.
func (s Spec) Kind() config.Kind {
	var kind config.Kind
	for part, offered := range map[config.Kind]bool{
		config.KindTracker:  s.OpenTracker != nil,
		config.KindCodeHost: s.OpenHost != nil,
		config.KindChat:     s.OpenChat != nil,
		config.KindReporter: s.OpenReporter != nil,
		config.KindNotifier: s.OpenNotifier != nil,
	} {
		if offered {
			kind |= part
		}
	}
	return kind
}

// Declare implements [config.Integration].
func (s Spec) Declare(catalog *config.Catalog) {
	service := config.Service{
		Name: s.Name, Title: s.Title, Kind: s.Kind(),
		TokenVariables: s.TokenVariables, IgnoredKeys: s.IgnoredKeys, ProjectKey: s.ProjectKey,
		HasWebhook: s.Webhook != nil, Subjects: append([]string{s.Name}, s.Subjects...),
	}
	if s.OpenChat != nil {
		service.Subjects = append(service.Subjects, chatops.ConnectionSubject(s.Name))
	}
	if s.NewSection != nil {
		service.Section = s.NewSection()
	}
	catalog.Services = append(catalog.Services, service)
}

// Deps returns what opens the service with the token and the repositories that cfg has.
func (s Spec) Deps(cfg *config.Config, secrets *redact.Secrets, logger *zap.Logger) Deps {
	deps := Deps{Config: cfg, Secrets: secrets, Logger: logger}
	if host := cfg.Service(s.Name).CodeHost(); host != nil {
		deps.Token = func() string { return string(host.Token) }
		deps.Repos = func() []string { return host.Repos }
	}
	return deps
}

// OpenHosts returns every code host that cfg was loaded with, whether or not it is on.
func OpenHosts(cfg *config.Config, depsOf func(Spec) Deps) (codehost.Hosts, error) {
	var hosts codehost.Hosts
	for _, spec := range Specs(cfg) {
		if spec.OpenHost == nil {
			continue
		}
		host, err := spec.OpenHost(depsOf(spec))
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
