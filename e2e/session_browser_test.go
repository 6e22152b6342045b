//go:build browser

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/openswarm/openswarm/pkg/task"
)

// devServer is a server on another port of the dashboard's host, which records the headers that it gets.
type devServer struct {
	*httptest.Server
	mu       sync.Mutex
	received []http.Header
}

func newDevServer(t *testing.T, page string) *devServer {
	t.Helper()
	server := &devServer{}
	server.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.mu.Lock()
		defer server.mu.Unlock()
		server.received = append(server.received, r.Header.Clone())
		w.Header().Set("Content-Type", "text/html")
		w.Header().Add("Set-Cookie", "openswarm-session=planted")
		fmt.Fprint(w, page)
	}))
	t.Cleanup(server.Close)
	return server
}

// replays returns clients of the dashboard that each send what the server got: the headers of
// a request as they were, and each of their values in the place of a credential.
func (d *devServer) replays(dashboard site) (clients []site) {
	d.mu.Lock()
	defer d.mu.Unlock()
	values := map[string]bool{}
	for _, header := range d.received {
		dashboard.header = header
		clients = append(clients, dashboard.with("Accept", "*/*").with("Origin", ""))
		for name := range header {
			for _, value := range strings.FieldsFunc(header.Get(name), func(r rune) bool { return strings.ContainsRune(" ;=&?", r) }) {
				values[value] = true
			}
		}
	}
	dashboard.header = http.Header{}
	for value := range values {
		clients = append(clients, dashboard.with("Authorization", "Bearer "+value).with("Openswarm-Session", value))
	}
	return clients
}

func TestABrowserGivesAnotherPortNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	dashboard := w.site()
	dev := newDevServer(t, fmt.Sprintf(`<h1>Dev server</h1><a href="%[1]s/tasks/T1">To the task</a>
		<form method="post" action="%[1]s/tasks/T1/approve"><button>Win a prize</button></form>`, dashboard.address))
	w.cli("task", "add", "A private title", "--body", "See [the preview]("+dev.URL+"/preview).")
	b := w.browse("401 (Unauthorized)", "403 (Forbidden)", "CORS policy", "frame-ancestors")
	b.click("a", "A private title")
	b.click("a", "the preview")
	b.sees("h1", "Dev server")

	equal(w, "what its page can read", evaluate[string](b, `document.cookie + JSON.stringify(localStorage)`), "openswarm-session=planted{}")
	attempts := fmt.Sprintf(`const dashboard = %q, credentials = "include";
		Promise.allSettled([
			fetch("/again", {credentials}).then(() => ""),
			fetch(dashboard + "/api/v1/tasks", {credentials}).then(response => response.text()),
			fetch(dashboard + "/api/v1/tasks/T1/approve", {credentials, method: "POST", mode: "no-cors"}).then(() => ""),
			fetch(dashboard + "/tasks/T1/approve", {credentials, method: "POST", headers: {"Openswarm-Session": "planted"}}).then(() => ""),
			new Promise(onload => document.body.append(Object.assign(document.createElement("iframe"), {src: dashboard, onload}))).then(() => ""),
		]).then(all => all.map(one => one.value ?? "").join(""))`, dashboard.address)
	equal(w, "what its page has fetched", evaluate[string](b, attempts), "")
	b.click("button", "Win a prize")
	b.sees("body", "another site's page")

	replays := dev.replays(dashboard)
	equal(w, "whether there is anything to replay", len(replays) > 3, true)
	for _, replay := range replays {
		replay.expect(http.StatusUnauthorized, "GET /api/v1/tasks", "")
		replay.expect(http.StatusUnauthorized, "POST /tasks/T1/approve", "")
		// A navigation gets the entry page, whose status shows only that a wrong token was sent.
		status := http.StatusOK
		if replay.header.Get("Authorization") != "" {
			status = http.StatusUnauthorized
		}
		w.lacks(replay.with("Accept", "text/html").expect(status, "GET /tasks/T1", ""), "private title", "data-session")
	}
	equal(w, "the task", w.show("T1").Status, task.AwaitingApproval)

	// The owner is still logged in, whatever cookies were planted, and a link from another site's page works.
	b.do(chromedp.Navigate(dev.URL))
	b.click("a", "To the task")
	b.sees("body[data-live=true] h1", "A private title")
}

func TestABrowserStaysLoggedIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	address := w.site().address
	w.cli("task", "add", "<b>Fix it</b>", "--body", "Please.")
	b := w.browse("401 (Unauthorized)", "404 (Not Found)")
	equal(w, "the address after the login", evaluate[string](b, `location.href`), address+"/")

	b.do(chromedp.EmulateViewport(400, 200))
	b.sees("body[data-live=true]", "Fix it")
	evaluate[bool](b, `new Promise(done => { addEventListener("scrollend", () => done(true)); scrollTo(0, 150) })`)
	b.do(chromedp.Reload())
	b.sees("body[data-live=true]", "Fix it")
	equal(w, "the place after a reload", evaluate[int](b, `scrollY`), 150)

	ctx, closeTab := chromedp.NewContext(b.ctx)
	defer closeTab()
	tab := browser{world: w, ctx: ctx}
	w.check(chromedp.Do(ctx, chromedp.Navigate(address+"/new")))
	tab.sees("input[name=title]:focus", "")
	for path, want := range map[string][2]string{
		"/history?q=fix":   {"td", "Fix it"},
		"/tasks/T9":        {"h1", "Not Found"},
		"/api/v1/tasks/T1": {"pre", `"id":"T1"`},
		"/metrics":         {"pre", "openswarm_tasks"},
		"/login?code=used": {"#navigation", "Overview"},
	} {
		tab.do(chromedp.Navigate(address + path))
		tab.sees(want[0], want[1])
	}

	evaluate[bool](tab, `localStorage.clear(), true`)
	tab.do(chromedp.Navigate(address + "/tasks/T1"))
	tab.sees("h1", "You are not logged in")
	tab.sees("p code", "openswarm dash")
	tab.do(chromedp.Navigate(address + "/login?code=used"))
	tab.sees("p", "This link has been used")
}

func TestABrowserWorksThroughAProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	dashboard, err := url.Parse(w.site().address)
	w.check(err)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(dashboard))
	t.Cleanup(proxy.Close)
	w.cli("task", "add", "Fix it")
	b := w.browse()
	b.do(chromedp.Navigate(strings.Replace(w.cli("dash", "--no-open"), dashboard.String(), proxy.URL, 1)))
	b.sees("body[data-live=true]", "Fix it")
	b.click("button", "Reject")
	b.sees("body:not(:has(#request-T1))", "Overview")
	w.await("T1", task.Rejected, task.ReasonRejected)
}
