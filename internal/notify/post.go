// Package notify has what the one-way senders share: a post of JSON to a secret address, and the
// classification of its answer. Each sender of reports or notifications is a package below.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxRetryAfterSeconds keeps one wrong header from silencing reports for good.
const maxRetryAfterSeconds = 3600

// client follows no redirect, which would turn the post into a GET that seems to succeed.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// RunEvent is the sender that posts a workflow's event to its run's notify URL.
func RunEvent(ctx context.Context, delivery outbox.Delivery) error {
	to := receiver{name: "the notify URL", advice: "Check the address and its #auth."}
	to.address, to.authorization = definition.SplitNotifyURL(delivery.Task.Options.Workflow.URL())
	return post(ctx, to, delivery.UUID, json.RawMessage(delivery.Body))
}

// receiver is where posts go. Errors have its name, since its address is a secret.
type receiver struct {
	name, address, authorization string
	// advice is for one that refuses them.
	advice string
}

// Post makes one try at sending body to address, which the config has under key. id is the same for each try.
// The error is fit for an [outbox.Sender] to return.
func Post[Body any](ctx context.Context, key string, address config.Secret, id string, body Body) error {
	to := receiver{name: key, address: string(address), advice: "Correct the address, and restart OpenSwarm."}
	return post(ctx, to, id, body)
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
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError,
		status == http.StatusRequestTimeout:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // without it, the engine's own backoff applies
		until := time.Now().Add(time.Duration(min(seconds, maxRetryAfterSeconds)) * time.Second)
		return &outbox.Error{Reason: task.Reason{Code: task.ReasonOutage, Text: answered, Until: until}}
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		return &outbox.Error{Reason: task.Reason{Text: answered}, Final: true}
	case status == http.StatusConflict: // how a receiver says that it has this id already
		return nil
	}
	return &outbox.Error{Reason: task.Reason{Code: task.ReasonCredentials, Text: answered + " " + to.advice}}
}
