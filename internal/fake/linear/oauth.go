package fakelinear

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type app struct {
	enabled  bool
	lifetime time.Duration
	scope    string
	// expiries has the tokens that have not been revoked.
	expiries map[string]time.Time
	mints    int
}

// EnableApp installs the app, with or without agent sessions. Calling it again switches those.
func (s *Server) EnableApp(sessions bool) {
	s.update(func() {
		if !s.app.enabled {
			s.app = app{enabled: true, lifetime: 30 * 24 * time.Hour, expiries: map[string]time.Time{}}
		}
		s.workspace.sessionsOn = sessions
		s.workspace.addUsers(AppUser)
	})
}

// SetTokenLifetime says how long the tokens last that are minted from now on. Call it after [Server.EnableApp].
func (s *Server) SetTokenLifetime(lifetime time.Duration) {
	s.update(func() { s.app.lifetime = lifetime })
}

// RevokeTokens has all tokens that were minted so far refused, as if they had expired.
func (s *Server) RevokeTokens() { s.update(func() { clear(s.app.expiries) }) }

// Mints counts the tokens that were given out.
func (s *Server) Mints() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.app.mints
}

// Tokens returns the tokens that have not been revoked.
func (s *Server) Tokens() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.app.expiries))
}

// authenticate returns the user for an Authorization header, or "".
func (s *Server) authenticate(authorization string) string {
	token, isBearer := strings.CutPrefix(authorization, "Bearer ")
	switch {
	case isBearer && time.Now().Before(s.app.expiries[token]):
		return AppUser
	case authorization == s.APIKey && !s.faults.revoked:
		return KeyUser
	}
	return ""
}

type grant struct {
	Token     string `json:"access_token,omitempty"`
	Type      string `json:"token_type,omitempty"`
	ExpiresIn int    `json:"expires_in,omitempty"`
	Error     string `json:"error,omitempty"`
}

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	known := r.PostFormValue("client_id") == s.ClientID && r.PostFormValue("client_secret") == s.ClientSecret
	scope := r.PostFormValue("scope")
	var granted grant
	s.update(func() {
		switch {
		case !known || !s.app.enabled:
			granted.Error = "invalid_client"
		case r.PostFormValue("grant_type") != "client_credentials":
			granted.Error = "unsupported_grant_type"
		case scope == "" || strings.Contains(scope, " "):
			granted.Error = "invalid_scope"
		default:
			granted = s.app.mint(scope)
		}
	})
	w.Header().Set("Content-Type", "application/json")
	if granted.Error != "" {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(granted) // a test may have killed the client
}

// mint revokes the earlier tokens if they have another scope, as Linear does.
func (a *app) mint(scope string) grant {
	if scope != a.scope {
		clear(a.expiries)
	}
	token := "fake-token-" + rand.Text()
	a.scope, a.expiries[token] = scope, time.Now().Add(a.lifetime)
	a.mints++
	return grant{Token: token, Type: "Bearer", ExpiresIn: int(a.lifetime.Seconds())}
}
