// Package fakegitea fills a real Gitea server with what a test needs, and acts there as people would.
// The server is the one that tools/gitea/with-server starts. Without it, a test fails.
package fakegitea

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

const password = "a test's password"

// Server is the running server, as its administrator.
type Server struct {
	URL string

	tb         testing.TB
	adminToken string
}

// Connect returns the server that the environment names.
func Connect(tb testing.TB) Server {
	tb.Helper()
	s := Server{URL: os.Getenv("OPENSWARM_TEST_GITEA"), tb: tb, adminToken: os.Getenv("OPENSWARM_TEST_GITEA_ADMIN")}
	if !strings.HasPrefix(s.URL, "http://127.0.0.1:") || s.adminToken == "" {
		tb.Fatal("there is no Gitea server to test with; run `make test-gitea`")
	}
	return s
}

// Fields is the JSON body of a request.
type Fields map[string]any

// Request makes an API request as a user, or as the administrator if login is empty, and
// decodes the answer into answer unless that is nil. Any answer but a success fails the test.
func (s Server) Request(login, method, path string, body Fields, answer any) {
	s.tb.Helper()
	if status, text := s.try(login, method, path, body, answer); status >= http.StatusMultipleChoices {
		s.tb.Fatalf("%s %s as %q: %d %s", method, path, login, status, text)
	}
}

func (s Server) try(login, method, path string, body Fields, answer any) (status int, text string) {
	s.tb.Helper()
	encoded, err := json.Marshal(body)
	s.check(err)
	address := s.URL + "/api/v1" + path
	request, err := http.NewRequestWithContext(context.Background(), method, address, bytes.NewReader(encoded))
	s.check(err)
	request.Header.Set("Content-Type", "application/json")
	if strings.HasSuffix(path, "/tokens") { // which no token may make
		request.SetBasicAuth(login, password)
	} else {
		request.Header.Set("Authorization", "token "+s.adminToken)
		request.Header.Set("Sudo", login)
	}
	response, err := http.DefaultClient.Do(request)
	s.check(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	s.check(err)
	if answer != nil && response.StatusCode < http.StatusMultipleChoices {
		s.check(json.Unmarshal(content, answer))
	}
	return response.StatusCode, string(content)
}

func (s Server) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

// unique keeps the names of tests that share the server apart.
func unique(name string) string { return name + "-" + strings.ToLower(rand.Text()[:6]) }

// AddUser creates a user whose login begins with name, and returns the login.
func (s Server) AddUser(name string) string {
	s.tb.Helper()
	login := unique(name)
	s.Request("", http.MethodPost, "/admin/users", Fields{
		"username": login, "email": login + "@example.com", "password": password, "must_change_password": false,
	}, nil)
	return login
}

// NewToken returns a token of the user's with the given scopes, or else with those that OpenSwarm asks for.
func (s Server) NewToken(login string, scopes ...string) string {
	s.tb.Helper()
	if len(scopes) == 0 {
		scopes = []string{"write:repository", "write:issue", "read:organization", "read:user"}
	}
	var token struct {
		Value string `json:"sha1"`
	}
	s.Request(login, http.MethodPost, "/users/"+login+"/tokens",
		Fields{"name": unique("test"), "scopes": scopes}, &token)
	return token.Value
}
