// Package webhook posts each report as JSON to any address.
package webhook

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/notify"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// Spec returns the entry for the JSON webhook in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{
		Name: "webhook", Title: "The JSON webhook",
		NewSection:   func() config.Section { return &section{} },
		OpenReporter: open,
	}
}

type section struct {
	URL config.Secret `yaml:"webhookUrl"`
}

func (s *section) On() bool { return s.URL != "" }

func (s *section) Validate(check config.Checker) { check.URL("webhookUrl", string(s.URL)) }

// Report is the body of a post.
type Report struct {
	// ID is the same for each try at one report, and is also its Idempotency-Key header.
	ID    string     `json:"id"`
	Event task.Event `json:"event"`
	// Task is as it stands when the report is sent. It is absent for an alert or a digest.
	Task *task.Task `json:"task,omitempty"`
}

func open(deps integration.Deps) outbox.Sender {
	address := config.SectionOf[*section](deps.Config).URL
	return func(ctx context.Context, delivery outbox.Delivery) error {
		report := Report{ID: delivery.UUID, Event: delivery.Event}
		if delivery.TaskID != "" {
			report.Task = &delivery.Task.Task
		}
		return notify.Post(ctx, "notifications.webhookUrl", address, delivery.UUID, report)
	}
}
