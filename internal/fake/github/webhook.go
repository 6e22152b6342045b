package fakegithub

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
)

const deliveryTimeout = 10 * time.Second

// Delivery is a webhook's request that has been sent.
type Delivery struct {
	ID, Event string
	Body      []byte
	// Status is the HTTP status of the response, or zero if there was no response.
	Status int
}

type webhook struct {
	url, secret string
	queue, sent []Delivery
}

// payload has the fields of every event.
type payload struct {
	Action      string          `json:"action,omitempty"`
	Repository  *repositoryBody `json:"repository"`
	Ref         string          `json:"ref,omitempty"`
	After       string          `json:"after,omitempty"`
	SHA         string          `json:"sha,omitempty"`
	State       string          `json:"state,omitempty"`
	Number      int             `json:"number,omitempty"`
	PullRequest *pullBody       `json:"pull_request,omitempty"`
	Issue       *issueBody      `json:"issue,omitempty"`
	Comment     *commentBody    `json:"comment,omitempty"`
	Review      *commentBody    `json:"review,omitempty"`
	CheckRun    *checkRunBody   `json:"check_run,omitempty"`
	WorkflowRun *runBody        `json:"workflow_run,omitempty"`
}

type issueBody struct {
	Number      int      `json:"number"`
	PullRequest linkBody `json:"pull_request"`
}

type linkBody struct {
	URL string `json:"html_url"`
}

// SetWebhook delivers each later change to url, signed with secret, one at a time
// and in order. A delivery that fails is not repeated. An empty url ends that.
func (s *Server) SetWebhook(url, secret string) {
	s.update(func() { s.webhook.url, s.webhook.secret = url, secret })
}

// Deliveries waits until nothing is left to deliver, and returns all that was sent.
func (s *Server) Deliveries() (sent []Delivery) {
	s.await(s.t.Context(), func() bool {
		sent = slices.Clone(s.webhook.sent)
		return len(s.webhook.queue) == 0
	})
	return sent
}

// Redeliver sends a delivery again under the same id, as a person can in GitHub's settings.
func (s *Server) Redeliver(delivery Delivery) { s.update(func() { s.enqueue(delivery) }) }

func (repo *Repository) announce(event string, p payload) {
	s := repo.server
	if s.webhook.url == "" {
		return
	}
	p.Repository = repo.body()
	body, err := json.Marshal(p)
	if err != nil {
		s.t.Error(err)
	}
	s.enqueue(Delivery{ID: uuid.NewString(), Event: event, Body: body})
}

// enqueue starts a sender, unless the queue shows that one is at work.
func (s *Server) enqueue(delivery Delivery) {
	if s.webhook.queue = append(s.webhook.queue, delivery); len(s.webhook.queue) > 1 {
		return
	}
	s.background(func(ctx context.Context) {
		for more := true; more; {
			s.mu.Lock()
			next, url, secret := s.webhook.queue[0], s.webhook.url, s.webhook.secret
			s.mu.Unlock()
			next.Status = deliver(ctx, url, secret, next)
			s.update(func() {
				s.webhook.queue, s.webhook.sent = s.webhook.queue[1:], append(s.webhook.sent, next)
				more = len(s.webhook.queue) > 0
			})
		}
	})
}

func deliver(ctx context.Context, url, secret string, delivery Delivery) (status int) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(delivery.Body))
	if err != nil {
		return 0
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Github-Event", delivery.Event)
	request.Header.Set("X-Github-Delivery", delivery.ID)
	if secret != "" {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(delivery.Body)
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	response, err := (&http.Client{Timeout: deliveryTimeout}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}
