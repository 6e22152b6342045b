package web

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

const testPort = 3847

func newAccess(t *testing.T) Access {
	t.Helper()
	access, err := OpenAccess(t.TempDir(), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return access
}

func requestOnTestPort(t *testing.T, address string) *http.Request {
	t.Helper()
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{Port: testPort})
	return httptest.NewRequestWithContext(ctx, http.MethodGet, address, nil)
}

func TestALinkSetsNoCookieAndRunsOut(t *testing.T) {
	t.Parallel()
	access := newAccess(t)
	for age, want := range map[time.Duration]int{0: http.StatusOK, linkLifetime: http.StatusUnauthorized} {
		link, _ := access.Link("localhost")
		request, response := requestOnTestPort(t, link), httptest.NewRecorder()
		err := os.Chtimes(access.linkFile(request.URL.Query().Get("code")), time.Time{}, time.Now().Add(-age))
		if err != nil {
			t.Fatal(err)
		}
		access.logIn(response, request)
		hasSession := strings.Contains(response.Body.String(), "data-session")
		if response.Code != want || hasSession != (want == http.StatusOK) || response.Header().Get("Set-Cookie") != "" {
			t.Errorf("a link of age %s: got %d, %v\n%s", age, response.Code, response.Header(), response.Body)
		}
	}
}

func TestWhichSessionsHold(t *testing.T) {
	t.Parallel()
	access := newAccess(t)
	const past, future = 1000000000, 9000000000
	_, pastSignature, _ := strings.Cut(access.session(testPort, past), ".")
	// Browsers still hold, and send to other ports, the cookies of earlier releases.
	mac := hmac.New(sha256.New, []byte(access.Token()))
	mac.Write(fmt.Append(nil, future))
	for name, test := range map[string]struct {
		session string
		want    bool
	}{
		"a current one":       {access.session(testPort, future), true},
		"none":                {"", false},
		"an expired one":      {access.session(testPort, past), false},
		"an extended one":     {fmt.Sprint(future, ".", pastSignature), false},
		"another port's":      {access.session(testPort+1, future), false},
		"another token's":     {newAccess(t).session(testPort, future), false},
		"a cookie's contents": {fmt.Sprintf("%d.%x", future, mac.Sum(nil)), false},
	} {
		request := requestOnTestPort(t, "/")
		request.Header.Set(sessionHeader, test.session)
		if got := access.hasSession(request); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestOnlyAPageThatIsOpenedWithoutCredentialsAnswers200(t *testing.T) {
	t.Parallel()
	handler := newAccess(t).authenticated(http.NotFoundHandler())
	for _, test := range []struct {
		path, authorization string
		want                int
	}{
		{"/new", "", http.StatusOK},
		{"/new", "Bearer wrong", http.StatusUnauthorized},
		{"/api/v1/tasks", "Bearer wrong", http.StatusUnauthorized},
		{"/api/v1/tasks", "", http.StatusUnauthorized},
		{"/metrics", "", http.StatusUnauthorized},
	} {
		request, response := requestOnTestPort(t, test.path), httptest.NewRecorder()
		request.Header.Set("Accept", "text/html")
		if test.authorization != "" {
			request.Header.Set("Authorization", test.authorization)
		}
		handler.ServeHTTP(response, request)
		// A browser that is logged in needs the entry page to follow a link to any of these.
		if response.Code != test.want || !strings.Contains(response.Body.String(), `id="entry"`) {
			t.Errorf("%+v: got %d\n%s", test, response.Code, response.Body)
		}
	}
}
