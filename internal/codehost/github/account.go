package github

import (
	"net/http"
	"net/url"
	"sync"
	"time"

	gogithub "github.com/google/go-github/v60/github"
)

const (
	requestTimeout = time.Minute
	maxRedirects   = 5
	// refusalMemory is how long a token is taken to lack something. It is not for
	// ever, since a token's permissions can be changed without replacing it.
	refusalMemory = time.Hour
)

// account is all that is known under one token, and is dropped with it.
type account struct {
	token string
	api   *gogithub.Client
	cache *cache

	mu           sync.Mutex
	limitedUntil time.Time
	refusedUntil map[string]time.Time
}

func newAccount(base *url.URL, token string) *account {
	// WithAuthToken is not used, since it would give the token to every host.
	api := gogithub.NewClient(&http.Client{Timeout: requestTimeout, CheckRedirect: followRenames})
	api.BaseURL = base
	return &account{token: token, api: api, cache: newCache(cacheBytes), refusedUntil: map[string]time.Time{}}
}

// followRenames follows a repository or branch to its new name, and leaves any
// other redirect to the caller.
func followRenames(next *http.Request, via []*http.Request) error {
	first := via[0]
	same := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host && next.Method == first.Method
	if !same || next.Response.StatusCode == http.StatusFound || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// limit returns the time before which no request may be made.
func (a *account) limit() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.limitedUntil
}

func (a *account) extendLimit(until time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if until.After(a.limitedUntil) {
		a.limitedUntil = until
	}
}

// lacks reports whether GitHub lately refused this token the feature of this
// repository. A refusal has no ETag, so asking on every pass would use up the limit.
func (r Repository) lacks(feature string) bool {
	r.account.mu.Lock()
	defer r.account.mu.Unlock()
	return time.Now().Before(r.account.refusedUntil[r.FullName()+" "+feature])
}

func (r Repository) noteLack(feature string) {
	r.account.mu.Lock()
	defer r.account.mu.Unlock()
	r.account.refusedUntil[r.FullName()+" "+feature] = time.Now().Add(refusalMemory)
}
