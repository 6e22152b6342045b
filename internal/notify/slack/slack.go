// Package slack posts each report to one of Slack's incoming webhooks.
package slack

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/notify"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxTitleLength = 200
	// maxRunes is well within what Slack shows of one message.
	maxRunes = 3500
)

// Spec returns the entry for Slack in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{
		Name: "slack", Title: "Slack",
		NewSection:   func() config.Section { return &section{} },
		OpenReporter: open,
	}
}

type section struct {
	URL config.Secret `yaml:"slackWebhookUrl"`
}

func (s *section) On() bool { return s.URL != "" }

func (s *section) Validate(check config.Checker) { check.URL("slackWebhookUrl", string(s.URL)) }

// message turns off all by which text could format, link or mention.
type message struct {
	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
}

func open(deps integration.Deps) outbox.Sender {
	address := config.SectionOf[*section](deps.Config).URL
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	return func(ctx context.Context, delivery outbox.Delivery) error {
		body := message{Text: escape.Replace(textOf(delivery))}
		return notify.Post(ctx, "notifications.slackWebhookUrl", address, delivery.UUID, body)
	}
}

func textOf(delivery outbox.Delivery) string {
	t, what := delivery.Task, strings.ReplaceAll(string(delivery.Event.Kind), "_", " ")
	heading := "OpenSwarm " + what
	if t.ID != "" {
		heading = fmt.Sprintf("%s %s: %s\n%s", t.ID, what, markdown.Line(t.Title, maxTitleLength), t.URL)
	}
	if delivery.Event.Kind == task.EventSucceeded {
		heading = strings.TrimSpace(heading) + "\n" + strings.TrimSpace(t.Branch+" "+t.PullRequestURL)
	}
	// The checks and the cost are at the end, so it is the middle that goes.
	text := []rune(delivery.Event.Advised())
	if len(text) > maxRunes {
		text = []rune(string(text[:maxRunes/2]) + "\n[…]\n" + string(text[len(text)-maxRunes/2:]))
	}
	return strings.TrimSpace(heading) + "\n" + string(text)
}
