package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
)

const (
	loginPath    = "/login"
	metricsPath  = "/metrics"
	linkLifetime = 5 * time.Minute
)

// Access decides who is answered.
type Access struct {
	// dir has the generated token, and a file for each link that is yet to be used.
	dir   string
	token string
	hosts []string
}

// OpenAccess returns the access rules of a data directory's dashboard. Without a token, it generates one
// and keeps it. hosts are the names by which it may be reached, besides localhost.
func OpenAccess(home, token string, hosts []string) (Access, error) {
	a := Access{dir: filepath.Join(home, "web"), token: token, hosts: append([]string{"localhost"}, hosts...)}
	if err := os.MkdirAll(a.dir, 0o700); err != nil || token != "" {
		return a, err
	}
	path := filepath.Join(a.dir, "token")
	kept, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A link gives the file its name whole, and only if no other process was quicker.
		draft := path + "." + rand.Text()
		if err := os.WriteFile(draft, []byte(rand.Text()+"\n"), 0o600); err != nil {
			return a, err
		}
		_, _ = os.Link(draft, path), os.Remove(draft)
		kept, err = os.ReadFile(path)
	}
	a.token = strings.TrimSpace(string(kept))
	if err == nil && a.token == "" {
		err = fmt.Errorf("%s is empty; delete it to have a new token made", path)
	}
	return a, err
}

// Token is the one that the API takes.
func (a Access) Token() string { return a.token }

// Link returns an address that lets one browser in, for the next few minutes.
func (a Access) Link(hostPort string) (string, error) {
	unused, _ := filepath.Glob(filepath.Join(a.dir, "link-*")) // the pattern is sound
	for _, path := range unused {
		if !isFresh(path) {
			_ = os.Remove(path)
		}
	}
	code := rand.Text()
	link := url.URL{Scheme: "http", Host: hostPort, Path: loginPath, RawQuery: "code=" + code}
	return link.String(), os.WriteFile(a.linkFile(code), nil, 0o600)
}

func (a Access) linkFile(code string) string {
	return filepath.Join(a.dir, fmt.Sprintf("link-%x", sha256.Sum256([]byte(code))))
}

func isFresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < linkLifetime
}

// redeem reports whether code belongs to a link that is fresh and unused, and uses the link up.
func (a Access) redeem(code string) bool {
	path := a.linkFile(code)
	return isFresh(path) && os.Remove(path) == nil
}

func (a Access) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && hmac.Equal([]byte(strings.TrimSpace(token)), []byte(a.token))
}

func (a Access) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.hasToken(r) || a.hasSession(r) {
			next.ServeHTTP(w, r)
			return
		}
		if isNavigation(r) && !expectsStatus(r) {
			serveEntry(w, http.StatusOK, entry{})
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		if isNavigation(r) {
			serveEntry(w, http.StatusUnauthorized, entry{}) // a browser that has a session still gets there
			return
		}
		refuse(w, r, http.StatusUnauthorized,
			"you are not logged in; run `openswarm dash`, or send the token as Authorization: Bearer")
	})
}

// expectsStatus reports whether r may be a program's, which must not take the entry page for a success.
func expectsStatus(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, apiRoot) || r.URL.Path == metricsPath || r.Header.Get("Authorization") != ""
}

// fromOwnSite refuses the requests of other sites' pages, also where their names have been pointed at this address.
func (a Access) fromOwnSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		_, notAnAddress := netip.ParseAddr(host)
		origin := r.Header.Get("Origin")
		switch {
		case notAnAddress != nil &&
			!slices.ContainsFunc(a.hosts, func(known string) bool { return strings.EqualFold(known, host) }):
			refuse(w, r, http.StatusForbidden,
				"the request is for a host name that is not in web.hosts; use an IP address, or add the name there")
		case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host:
			refuse(w, r, http.StatusForbidden, "the request comes from another site's page; send it without an Origin")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, r *http.Request, status int, text string) {
	if strings.HasPrefix(r.URL.Path, apiRoot) {
		writeJSON(w, status, apiError{Error: text})
	} else {
		http.Error(w, sentence(text), status)
	}
}

// refuseFor answers with a failure. A refusal's actions are data in the API. A page has its buttons for them.
func refuseFor(w http.ResponseWriter, r *http.Request, err error) {
	refusal, isRefusal := errors.AsType[*engine.RefusalError](err)
	switch {
	case !isRefusal:
		refuse(w, r, statusOf(err), err.Error())
	case strings.HasPrefix(r.URL.Path, apiRoot):
		writeJSON(w, statusOf(err), apiError{Error: refusal.Text, Actions: refusal.Actions})
	default:
		refuse(w, r, statusOf(err), refusal.Text)
	}
}
