// Package webhook posts reports to Slack, or as JSON to any address.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxTitleLength = 200
	// maxSlackRunes is well within what Slack shows of one message.
	maxSlackRunes = 3500
	// maxRetryAfterSeconds keeps one wrong header from silencing reports for good.
	maxRetryAfterSeconds = 3600
)

// client follows no redirect, which would turn the post into a GET that seems to succeed.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Report is the body of a post to a generic webhook.
type Report struct {
	// ID is the same for each try at one report, and is also its Idempotency-Key header.
	ID    string     `json:"id"`
	Event task.Event `json:"event"`
	// Task is as it stands when the report is sent. It is absent for an alert or a digest.
	Task *task.Task `json:"task,omitempty"`
}

// Generic returns the courier that posts a [Report] to address.
func Generic(address string) engine.Courier {
	return func(ctx context.Context, delivery engine.Delivery) error {
		report := Report{ID: delivery.UUID, Event: delivery.Event}
		if delivery.TaskID != "" {
			report.Task = &delivery.Task.Task
		}
		return post(ctx, configured("notifications.webhookUrl", address), delivery.UUID, report)
	}
}

// slackMessage turns off all by which text could format, link or mention.
type slackMessage struct {
	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
}

// Slack returns the courier for one of Slack's incoming webhooks.
func Slack(address string) engine.Courier {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	return func(ctx context.Context, delivery engine.Delivery) error {
		return post(ctx, configured("notifications.slackWebhookUrl", address), delivery.UUID, slackMessage{Text: escape.Replace(slackText(delivery))})
	}
}

func slackText(delivery engine.Delivery) string {
	t, what := delivery.Task, strings.ReplaceAll(string(delivery.Event.Kind), "_", " ")
	heading := "OpenSwarm " + what
	if t.ID != "" {
		heading = fmt.Sprintf("%s %s: %s\n%s", t.ID, what, markdown.Line(t.Title, maxTitleLength), t.URL)
	}
	if delivery.Event.Kind == task.EventSucceeded {
		heading = strings.TrimSpace(heading) + "\n" + strings.TrimSpace(t.Branch+" "+t.PullRequestURL)
	}
	// The checks and the cost are at the end, so it is the middle that goes.
	text := []rune(delivery.Event.Text)
	if len(text) > maxSlackRunes {
		text = []rune(string(text[:maxSlackRunes/2]) + "\n[…]\n" + string(text[len(text)-maxSlackRunes/2:]))
	}
	return strings.TrimSpace(heading) + "\n" + string(text)
}

// RunEvent is the courier that posts a workflow's event to its run's notify URL.
func RunEvent(ctx context.Context, delivery engine.Delivery) error {
	to := receiver{name: "the notify URL", advice: "Check the address and its #auth."}
	to.address, to.authorization = definition.SplitNotifyURL(delivery.Task.Order.Workflow.URL())
	return post(ctx, to, delivery.UUID, json.RawMessage(delivery.Body))
}

// receiver is where posts go. Errors have its name, since its address is a secret.
type receiver struct {
	name, address, authorization string
	// advice is for one that refuses them.
	advice string
}

func configured(key, address string) receiver {
	return receiver{name: key, address: address, advice: "Correct the address, and restart OpenSwarm."}
}

// post makes one try.
func post[Body any](ctx context.Context, to receiver, id string, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.address, bytes.NewReader(encoded))
	if err != nil {
		return fmt.Errorf("%s is no usable address", to.name)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", id)
	if to.authorization != "" {
		request.Header.Set("Authorization", to.authorization)
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s cannot be reached: %w", to.name, failed.Err)
	}
	defer response.Body.Close()
	return classify(to, response)
}

func classify(to receiver, response *http.Response) error {
	status := response.StatusCode
	answered := fmt.Sprintf("%s answered %d %s.", to.name, status, http.StatusText(status))
	switch {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // without it, the engine's own backoff applies
		return &engine.DeliveryError{Reason: task.Reason{Code: task.ReasonOutage, Text: answered, Until: time.Now().Add(time.Duration(min(seconds, maxRetryAfterSeconds)) * time.Second)}}
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return &engine.DeliveryError{Reason: task.Reason{Text: answered}, Final: true}
	case status == http.StatusConflict: // how a receiver says that it has this id already
		return nil
	}
	return &engine.DeliveryError{Reason: task.Reason{Code: task.ReasonCredentials, Text: answered + " " + to.advice}}
}
