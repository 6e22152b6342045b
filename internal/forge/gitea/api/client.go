// Package api is the client of Gitea's REST API that its two adapters share. Forgejo has the same API.
// Every request is made once, and fails with a [*codehost.Error] or with the cause of its context.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

const (
	requestTimeout = time.Minute
	maxAnswerBytes = 64 << 20
)

// Info names Gitea as a code host.
var Info = codehost.Info{
	Name: "gitea", Title: "Gitea", URLKey: "gitea.url",
	TokenKey: "gitea.token", ReposKey: "gitea.repos",
	WatchSubject: "gitea pull requests",
}

// prefix keeps the names of Gitea's repositories apart from those of other hosts.
const prefix = "gitea:"

// Qualify returns the name under which OpenSwarm knows the repository owner/name.
func Qualify(repository string) string { return prefix + repository }

// Unqualify undoes [Qualify]. It reports false for a name that is not Gitea's.
func Unqualify(name string) (repository string, ok bool) {
	if len(name) < len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
		return "", false
	}
	return name[len(prefix):], codehost.IsOwnerAndName(name[len(prefix):])
}

// httpClient follows no redirect. One might take the token elsewhere, or lead to a
// repository that was renamed, whose pull requests would then be stored under two names.
var httpClient = &http.Client{
	Timeout:       requestTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client is a server and a token. Its zero value reaches nothing.
type Client struct {
	// URL is the address of the server's front page.
	URL   string
	Token string
}

// Call is one request, with the words for its failure.
type Call struct {
	// Path follows /api/v1. What it holds of outside text is escaped.
	Path string
	// Purpose completes "refused to", as in "list the issues of acme/api".
	Purpose string
}

// Get reads one answer.
func Get[Answer any](ctx context.Context, c Client, call Call) (answer Answer, err error) {
	_, err = c.send(ctx, http.MethodGet, call, nil, &answer)
	return answer, err
}

// Send makes a write with a JSON body, and reads the answer.
func Send[Answer, Body any](ctx context.Context, c Client, method string, call Call, body Body) (Answer, error) {
	var answer Answer
	encoded, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	_, err = c.send(ctx, method, call, encoded, &answer)
	return answer, err
}

// Submit is [Send] for a write whose status is its whole answer.
func Submit[Body any](ctx context.Context, c Client, method string, call Call, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, method, call, encoded, nil)
	return err
}

// Do makes a request that has no body, and whose status is its whole answer.
func (c Client) Do(ctx context.Context, method string, call Call) error {
	_, err := c.send(ctx, method, call, nil, nil)
	return err
}

// send decodes a success into answer, unless that is nil.
func (c Client) send(ctx context.Context, method string, call Call, body []byte, answer any) (http.Header, error) {
	address := strings.TrimRight(c.URL, "/") + "/api/v1" + call.Path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	request.Header.Set("Authorization", "token "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	defer response.Body.Close()
	content := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal struct {
			Message string `json:"message"`
		}
		_ = content.Decode(&refusal) // a proxy's page has no message, and the status says enough
		return nil, classify(call, response, refusal.Message)
	}
	if answer == nil {
		return response.Header, nil
	}
	if err := content.Decode(answer); err != nil {
		return nil, unreachable(ctx, fmt.Errorf("its answer cannot be read: %w", err))
	}
	return response.Header, nil
}

// Resolve returns the absolute form of an address that the server gave.
func (c Client) Resolve(address string) string {
	base, baseErr := url.Parse(c.URL)
	relative, err := url.Parse(address)
	if address == "" || baseErr != nil || err != nil {
		return address
	}
	return base.ResolveReference(relative).String()
}

// Self returns the user whose token the client has.
func (c Client) Self(ctx context.Context) (User, error) {
	return Get[User](ctx, c, Call{"/user", "name the token's user"})
}

// Repositories returns the repositories to which the token's user has been given access.
func (c Client) Repositories(ctx context.Context) ([]RepositoryDetails, error) {
	return List[RepositoryDetails](ctx, c, Call{"/user/repos", "list the token's repositories"})
}
