// Package fakeopenclaw stands in for the program `openclaw gateway run`. Its agent
// replies with the first line of its SOUL.md, a colon and the message that it was sent.
package fakeopenclaw

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// LaunchFile is written to the state folder at each start, and holds a [Launch].
const LaunchFile = "launch.json"

// Launch is how the gateway was started.
type Launch struct {
	Args, Env []string
	Address   string
}

// settings are the part of openclaw.json that the fake obeys.
type settings struct {
	Gateway struct {
		Auth struct{ Token string }
		HTTP struct {
			Endpoints struct{ ChatCompletions struct{ Enabled bool } }
		}
	}
	// Fake is no key of OpenClaw's. It is "crash", "hang" or "refuse", which takes no token at all.
	Fake string
}

// Run serves until the process is ended, or returns why it cannot.
func Run(args []string) error {
	var s settings
	text, err := os.ReadFile(os.Getenv("OPENCLAW_CONFIG_PATH"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	launch := Launch{Args: args, Env: os.Environ(), Address: "127.0.0.1:" + args[slices.Index(args, "--port")+1]}
	record, err := json.Marshal(launch)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(os.Getenv("OPENCLAW_STATE_DIR"), LaunchFile), record, 0o600); err != nil {
		return err
	}
	if s.Fake == "crash" {
		return errors.New("Invalid config: told to crash") //nolint:staticcheck // OpenClaw words it so.
	}
	listener, err := net.Listen("tcp", launch.Address) //nolint:noctx // It lasts as long as the process.
	if err != nil {
		return err
	}
	return http.Serve(listener, s)
}

func (s settings) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := s.Gateway.Auth.Token
	if token == "" {
		token = os.Getenv("OPENCLAW_GATEWAY_TOKEN")
	}
	switch {
	case s.Fake == "hang":
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/readyz":
	case !s.Gateway.HTTP.Endpoints.ChatCompletions.Enabled:
		http.NotFound(w, r)
	case s.Fake == "refuse" || token == "" || r.Header.Get("Authorization") != "Bearer "+token:
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/v1/models":
		fmt.Fprint(w, `{"object": "list", "data": [{"id": "openclaw"}]}`)
	default:
		complete(w, r)
	}
}

func complete(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model    string
		Messages []struct{ Content string }
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || !strings.HasPrefix(request.Model, "openclaw") {
		http.Error(w, `{"error": {"message": "Invalid model"}}`, http.StatusBadRequest)
		return
	}
	fmt.Println("completion") // which goes to the gateway's log
	soul, _ := os.ReadFile("workspace/SOUL.md")
	name, _, _ := strings.Cut(string(soul), "\n")
	reply, _ := json.Marshal(name + ": " + request.Messages[len(request.Messages)-1].Content)
	fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": {\"content\": %s}}]}\n\ndata: [DONE]\n\n", reply)
}
