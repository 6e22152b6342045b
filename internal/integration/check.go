package integration

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/pkg/task"
)

// usableName is safe as a key of the config, in a URL's path and in stored data.
var usableName = lazyregexp.New(`^[a-z][a-z0-9]*$`)

// combinations are the sets of kinds that one service may be of. Its effects all have one
// destination, and the daemon can tell only these apart.
var combinations = []config.Kind{
	config.KindTracker | config.KindCodeHost, config.KindChat, config.KindReporter | config.KindNotifier,
}

// Check returns an error for each mistake in the services of a list that the compiler cannot find.
// A test of the list calls it.
func Check(integrations []config.Integration) error {
	cfg := config.Location{Integrations: integrations}.WithoutFiles()
	var mistakes []error
	for i, spec := range Specs(cfg) {
		if mistake := spec.mistake(cfg.Services[i], cfg.Services[:i]); mistake != "" {
			mistakes = append(mistakes, fmt.Errorf("the service %q: %s", spec.Name, mistake))
		}
	}
	return errors.Join(mistakes...)
}

func (s Spec) mistake(declared config.Service, earlier []config.Service) string {
	covers := func(allowed config.Kind) bool { return declared.Kind&^allowed == 0 }
	sameName := func(other config.Service) bool { return other.Name == s.Name }
	sameSection := func(other config.Service) bool {
		return reflect.TypeOf(other.Section) == reflect.TypeOf(declared.Section)
	}
	hasProjectKey := func(other config.Service) bool { return other.ProjectKey != "" }
	switch {
	case !usableName().MatchString(s.Name) || s.Title == "":
		return "it needs a Name of lower-case letters and digits, and a Title"
	case slices.ContainsFunc(earlier, sameName), !task.Source(s.Name).IsTracker(), config.IsOwnKey(s.Name):
		return "its Name is taken by another service (in a test, perhaps a toy), a source of tasks or a key of the config; " +
			"choose another"
	case declared.Kind == 0:
		return "it needs an Open function"
	case !slices.ContainsFunc(combinations, covers):
		return "it may be a tracker and a code host, or a reporter and a notifier, but no other two kinds"
	case declared.Section != nil && slices.ContainsFunc(earlier, sameSection):
		return "its section needs a type of its own, by which config.SectionOf finds it"
	case s.OpenHost != nil && declared.CodeHost() == nil:
		return "the section of a code host must embed config.CodeHost"
	case s.Doctor == nil && declared.Kind&(config.KindTracker|config.KindCodeHost|config.KindChat) != 0:
		return "it needs a Doctor, or else `doctor` would pass whatever is wrong with it"
	case s.Setup != nil && len(s.TokenVariables) == 0:
		return "its Setup needs one of TokenVariables, in which to keep the token"
	case s.ProjectKey != "" && slices.ContainsFunc(earlier, hasProjectKey):
		return "an earlier tracker has a ProjectKey, and config.Project has room for one"
	}
	return ""
}
