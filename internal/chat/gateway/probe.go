package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// AdviceWithoutAPI is for a gateway that does not know the chat API's paths.
const AdviceWithoutAPI = "Set gateway.http.endpoints.chatCompletions.enabled to true in its openclaw.json, " +
	"and update OpenClaw"

const (
	probePatience = 10 * time.Second
	maxProbeBytes = 1 << 20
)

// probe reports whether the gateway takes requests, without spending a completion.
// An error means that waiting will not help.
func probe(ctx context.Context, state State) (ready bool, err error) {
	if state.Port == 0 {
		return false, nil
	}
	if status, _ := get(ctx, strings.TrimSuffix(state.URL(), "/v1")+"/readyz", ""); status == 0 ||
		status >= http.StatusInternalServerError {
		return false, nil
	}
	type model struct{ ID string }
	var models struct{ Data []model }
	switch status, body := get(ctx, state.URL()+"/models", state.Token); {
	case status == 0 || status >= http.StatusInternalServerError:
		return false, nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return false, errors.New("its gateway refuses the token (401); remove gateway.auth.token from its " +
			"openclaw.json, and one is generated")
	case status != http.StatusOK || json.Unmarshal(body, &models) != nil ||
		!slices.ContainsFunc(models.Data, func(m model) bool { return strings.HasPrefix(m.ID, "openclaw") }):
		return false, fmt.Errorf("what answers on port %d is not OpenClaw's chat API (status %d). %s", state.Port,
			status, AdviceWithoutAPI)
	}
	return true, nil
}

// get returns the status 0 if there is no answer.
func get(ctx context.Context, url, token string) (status int, body []byte) {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, nil
	}
	request.Close = true
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxProbeBytes))
	if err != nil {
		return 0, nil
	}
	return response.StatusCode, body
}
