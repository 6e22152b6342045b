package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	loginPath = "/login"

	linkLifetime    = 5 * time.Minute
	sessionLifetime = 30 * 24 * time.Hour
)

// Access decides who is answered.
type Access struct {
	// dir has the generated token, and a file for each link that is yet to be used.
	dir   string
	token string
	hosts []string
}

// OpenAccess returns that of a data directory. Without a token, it generates one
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
	if a.token = strings.TrimSpace(string(kept)); err == nil && a.token == "" {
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

func (a Access) logIn(w http.ResponseWriter, r *http.Request) {
	path := a.linkFile(r.URL.Query().Get("code"))
	if isFresh(path) && os.Remove(path) == nil {
		expiry := strconv.FormatInt(time.Now().Add(sessionLifetime).Unix(), 10)
		http.SetCookie(w, &http.Cookie{ //nolint:gosec // On loopback there is no TLS.
			Name: a.cookieName(), Value: expiry + "." + a.sign(expiry), Path: "/", MaxAge: int(sessionLifetime.Seconds()),
			HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.Header.Get("X-Forwarded-Proto") == "https",
		})
	} else if !a.hasSession(r) {
		refuse(w, r, http.StatusUnauthorized, "this link has been used, or is over five minutes old; `openswarm dash` makes a new one")
		return
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (a Access) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(a.token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName differs between installations, since a browser shares cookies between the ports of a host.
func (a Access) cookieName() string { return "openswarm-" + a.sign("name")[:8] }

// hasSession needs nothing but the token, so a session outlasts a restart and ends with a new token.
func (a Access) hasSession(r *http.Request) bool {
	cookie, err := r.Cookie(a.cookieName())
	if err != nil {
		return false
	}
	expiry, signature, _ := strings.Cut(cookie.Value, ".")
	seconds, _ := strconv.ParseInt(expiry, 10, 64) // anything else has long expired
	return hmac.Equal([]byte(signature), []byte(a.sign(expiry))) && time.Now().Unix() < seconds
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
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, r, http.StatusUnauthorized, "you are not logged in; run `openswarm dash`, or send the token as Authorization: Bearer")
	})
}

// fromOwnSite keeps other pages from using a browser's session, and their names from being pointed at this address.
func (a Access) fromOwnSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		_, notAnAddress := netip.ParseAddr(host)
		origin := r.Header.Get("Origin")
		switch {
		case notAnAddress != nil && !slices.ContainsFunc(a.hosts, func(known string) bool { return strings.EqualFold(known, host) }):
			refuse(w, r, http.StatusForbidden, "the request is for a host name that is not in web.hosts; use an IP address, or add the name there")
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
