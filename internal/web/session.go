package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A browser's session is never a cookie, which the browser would send to every port of the host. The
// dashboard's script keeps it in localStorage, which belongs to one port, and adds it to each request.
// A navigation carries no such header, so it is answered with the entry page, which then fetches the content.
const (
	sessionHeader   = "Openswarm-Session"
	sessionLifetime = 30 * 24 * time.Hour

	// pageHeader marks the only responses that the entry page may show as HTML in the dashboard's origin.
	pageHeader = "Openswarm-Page"
)

// entry is what the entry page shows. It holds nothing of the user's work.
type entry struct {
	// Session is set after a login.
	Session string
	// Refusal is set after a login that failed.
	Refusal string
}

var entryTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(files, "entry.html"))
})

func serveEntry(w http.ResponseWriter, status int, content entry) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = entryTemplate().Execute(w, content) // fails only if the client has gone
}

// isNavigation reports whether a browser is opening an address. Sec-Fetch-Mode cannot tell,
// since browsers leave it out over plain HTTP to another machine.
func isNavigation(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.HasPrefix(r.Header.Get("Accept"), "text/html")
}

func (a Access) logIn(w http.ResponseWriter, r *http.Request) {
	if !a.redeem(r.URL.Query().Get("code")) {
		const refusal = "This link has been used, or is over five minutes old; `openswarm dash` makes a new one."
		serveEntry(w, http.StatusUnauthorized, entry{Refusal: refusal})
		return
	}
	serveEntry(w, http.StatusOK, entry{Session: a.session(localPort(r), time.Now().Add(sessionLifetime).Unix())})
}

// session returns the one that holds on port until expiry, a Unix time. It needs nothing but the token,
// so it outlasts a restart and ends with a new token. It is tied to the port because `dash` and `demo`
// take any free one, and the next server there can read what they left in the browser.
func (a Access) session(port int, expiry int64) string {
	mac := hmac.New(sha256.New, []byte(a.token))
	mac.Write(fmt.Appendf(nil, "session on port %d until %d", port, expiry))
	return strconv.FormatInt(expiry, 10) + "." + hex.EncodeToString(mac.Sum(nil))
}

func (a Access) hasSession(r *http.Request) bool {
	shown := r.Header.Get(sessionHeader)
	seconds, _, _ := strings.Cut(shown, ".")
	expiry, _ := strconv.ParseInt(seconds, 10, 64) // anything else has long expired
	return time.Now().Unix() < expiry && hmac.Equal([]byte(shown), []byte(a.session(localPort(r), expiry)))
}

// localPort returns the port on which r arrived. Unlike Host, that is not the client's to choose.
func localPort(r *http.Request) int {
	address, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok {
		return 0
	}
	return address.Port
}
