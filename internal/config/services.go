package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Kind is a set of the parts that a service plays.
type Kind uint8

// The kinds of service. One service may be of several.
const (
	KindTracker Kind = 1 << iota
	KindCodeHost
	// KindChat takes commands, reports and notifications.
	KindChat
	// KindReporter takes every report, and KindNotifier the notifications of the operations that choose it.
	KindReporter
	KindNotifier

	// KindTwoWay covers the services that OpenSwarm also reads from. Each has a top-level block in the config.
	KindTwoWay = KindTracker | KindCodeHost | KindChat
)

// Service is what the config knows of an outside service.
type Service struct {
	// Name is the destination of the service's effects, and Title is what people call it.
	Name, Title string
	Kind        Kind
	// Section holds the service's settings.
	// It is nil for a service that has no settings, and such a service is always on.
	Section Section
	// TokenVariables hold the service's token by convention, whatever the config says.
	TokenVariables []string
	// IgnoredKeys are the keys that the TypeScript OpenSwarm has in the service's block, and that have no effect here.
	IgnoredKeys []string
	// ProjectKey, if set, is the key by which a project sets [Project.TrackerProject].
	ProjectKey string
	// HasWebhook gives the service a secret among [Webhooks].
	HasWebhook bool
	// Subjects are the subjects of the service's conditions. The first is Name.
	Subjects []string
}

// Is reports whether the service is of any of the kinds.
func (s Service) Is(kind Kind) bool { return s.Kind&kind != 0 }

// On reports whether the service is to be used.
func (s Service) On() bool { return s.Section == nil || s.Section.On() }

// block returns the top-level key below which the service has its keys.
func (s Service) block() string {
	if s.Is(KindTwoWay) {
		return s.Name
	}
	return notificationsKey
}

// TokenKeys names the config keys of the service's secrets, as in "github.token".
func (s Service) TokenKeys() string {
	var keys []string
	for name := range secretsOf(s.Section) {
		keys = append(keys, s.block()+"."+name)
	}
	slices.Sort(keys)
	return strings.Join(keys, " and ")
}

// Service returns the service with a name, or the zero value if there is none.
func (c Catalog) Service(name string) Service {
	i := slices.IndexFunc(c.Services, func(service Service) bool { return service.Name == name })
	if i < 0 {
		return Service{}
	}
	return c.Services[i]
}

// ServicesOf returns the services that are of any of the kinds, whether or not they are on.
func (c Catalog) ServicesOf(kind Kind) []Service {
	return slices.DeleteFunc(slices.Clone(c.Services), func(service Service) bool { return !service.Is(kind) })
}

// Usual returns the service that advice about a kind should name: the first that is on, or else the first.
// It is the zero value if the program has no such service.
func (c Catalog) Usual(kind Kind) Service {
	services := c.ServicesOf(kind)
	if len(services) == 0 {
		return Service{}
	}
	return services[max(slices.IndexFunc(services, Service.On), 0)]
}

// ReportsTo names the services that are on and take reports.
func (c Catalog) ReportsTo() []string { return c.namesOn(KindChat | KindReporter) }

// Chats names the chat services that are on.
func (c Catalog) Chats() []string { return c.namesOn(KindChat) }

func (c Catalog) namesOn(kind Kind) []string {
	var names []string
	for _, service := range c.ServicesOf(kind) {
		if service.On() {
			names = append(names, service.Name)
		}
	}
	return names
}

// NotifyChoices names the places to which an operation's notifications can go. The first is the default.
func (c Catalog) NotifyChoices() []string {
	var names []string
	for _, service := range slices.Concat(c.ServicesOf(KindNotifier), c.ServicesOf(KindChat)) {
		names = append(names, service.Name)
	}
	return names
}

// CheckNotify returns an error unless notifications can go to target.
func (c Catalog) CheckNotify(target string) error {
	var problem string
	switch service := c.Service(target); {
	case !slices.Contains(c.NotifyChoices(), target):
		problem = fmt.Sprintf("%q is no place for notifications; use %s", target, Alternatives(c.NotifyChoices()))
	case !service.On():
		problem = fmt.Sprintf("notifications cannot go to %s, which is off; set %s", service.Title, service.TokenKeys())
	default:
		return nil
	}
	return &Error{Problems: []string{problem}}
}

func (r *reader) validateNotify() {
	target := &r.cfg.Operations.Notify
	*target = cmp.Or(*target, cmp.Or(r.cfg.NotifyChoices()...))
	if *target == "" { // the program was built without any
		return
	}
	if err := r.cfg.CheckNotify(*target); err != nil {
		r.fail("operations.notify", "%v", err)
	}
}
