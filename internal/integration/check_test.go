package integration_test

import (
	"context"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/tracker"
)

type section struct{ config.Section }

func TestCheckNamesEachMistakeInASpec(t *testing.T) {
	t.Parallel()
	openTracker := func(integration.Deps) (tracker.Tracker, error) { return nil, nil }
	openHost := func(integration.Deps) (codehost.Host, error) { return nil, nil }
	openSender := func(integration.Deps) outbox.Sender { return nil }
	newSection := func() config.Section { return &section{} }
	first := integration.Spec{
		Name: "first", Title: "First", NewSection: newSection, OpenTracker: openTracker, ProjectKey: "firstProject",
		Doctor: func(context.Context, integration.Deps, integration.Findings) {},
	}
	unexamined := first
	unexamined.Doctor = nil
	if err := integration.Check([]config.Integration{unexamined}); err == nil || !strings.Contains(err.Error(), "Doctor") {
		t.Errorf("a tracker without a Doctor: got %v", err)
	}
	for _, c := range []struct {
		spec integration.Spec
		want string
	}{
		{integration.Spec{Name: "toy", OpenTracker: openTracker}, ""},
		{integration.Spec{Name: "toy", OpenReporter: openSender, OpenNotifier: openSender}, ""},
		{integration.Spec{Name: "My Toy", OpenTracker: openTracker}, "lower-case"},
		{integration.Spec{Name: "first", OpenTracker: openTracker}, "is taken"},
		{integration.Spec{Name: "web", OpenTracker: openTracker}, "is taken"},
		// The tasks of this source need no approval.
		{integration.Spec{Name: "schedule", OpenTracker: openTracker}, "is taken"},
		{integration.Spec{Name: "toy"}, "needs an Open function"},
		{integration.Spec{Name: "toy", OpenTracker: openTracker, OpenNotifier: openSender}, "no other two kinds"},
		{integration.Spec{Name: "toy", OpenTracker: openTracker, NewSection: newSection}, "a type of its own"},
		{integration.Spec{Name: "toy", OpenHost: openHost}, "must embed config.CodeHost"},
		{integration.Spec{Name: "toy", OpenTracker: openTracker, Setup: &integration.Setup{}}, "TokenVariables"},
		{integration.Spec{Name: "toy", OpenTracker: openTracker, ProjectKey: "toyProject"}, "room for one"},
	} {
		c.spec.Title, c.spec.Doctor = "Toy", first.Doctor
		err := integration.Check([]config.Integration{first, c.spec})
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s of the kind %b: got %v, want %q", c.spec.Name, c.spec.Kind(), err, c.want)
		}
	}
}
