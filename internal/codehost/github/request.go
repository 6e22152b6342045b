package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v60/github"

	"github.com/openswarm/openswarm/internal/codehost"
)

const (
	perPage  = 100
	maxPages = 100
)

// call is one request about a repository, with the words for its failure.
type call struct {
	// path follows repos/owner/name. Any outside text in it is escaped.
	path string
	// purpose completes "refused to", and needs completes "a token that can".
	purpose, needs string
}

// send makes a request. An answer that is no success is returned too, with its
// body closed, beside the error.
func (r Repository) send(ctx context.Context, c call, request *http.Request) (*gogithub.Response, error) {
	if until := r.account.limit(); time.Now().Before(until) {
		return nil, rateLimitedUntil(until)
	}
	request.Header.Set("Authorization", "Bearer "+r.account.token)
	response, err := r.account.api.BareDo(ctx, request)
	if err != nil {
		return response, r.fail(ctx, c, err)
	}
	return response, nil
}

// path returns the API path of a call. A repository without a name stands for GitHub as a whole.
func (r Repository) path(c call) string {
	if r.name == "" {
		return c.path
	}
	return "repos/" + r.FullName() + c.path
}

// get reads one answer into a type of ours.
// The types of go-github would keep every field, and fail on values that are newer than the library.
func get[Answer any](ctx context.Context, r Repository, c call) (answer Answer, hasNext bool, err error) {
	request, err := r.account.api.NewRequest(http.MethodGet, r.path(c), nil)
	if err != nil {
		return answer, false, r.fail(ctx, c, err)
	}
	known, isKnown := r.account.cache.get(r.path(c))
	if isKnown {
		request.Header.Set("If-None-Match", known.etag)
	}
	response, err := r.send(ctx, c, request)
	if isKnown && codehost.StatusOf(err) == http.StatusNotModified {
		err = json.Unmarshal(known.json, &answer)
		return answer, known.hasNext, r.fail(ctx, c, err)
	}
	if err != nil {
		return answer, false, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return answer, false, r.fail(ctx, c, err)
	}
	fresh := entry{path: r.path(c), etag: response.Header.Get("ETag"), hasNext: response.NextPage != 0}
	fresh.json, err = json.Marshal(answer)
	if err == nil && fresh.etag != "" {
		r.account.cache.put(fresh)
	}
	return answer, fresh.hasNext, r.fail(ctx, c, err)
}

// getList reads every page of a list that GitHub sends as an array.
func getList[Item any](ctx context.Context, r Repository, c call) ([]Item, error) {
	return getPages(ctx, r, c, func(page []Item) []Item { return page })
}

// getPages reads every page of a list.
func getPages[Page, Item any](ctx context.Context, r Repository, c call, itemsOf func(Page) []Item) ([]Item, error) {
	start := c.path + "?"
	if strings.Contains(c.path, "?") {
		start = c.path + "&"
	}
	var all []Item
	for number := 1; number <= maxPages; number++ {
		c.path = fmt.Sprintf("%sper_page=%d&page=%d", start, perPage, number)
		page, hasNext, err := get[Page](ctx, r, c)
		if err != nil {
			return nil, err
		}
		items := itemsOf(page)
		all = append(all, items...)
		// A full page keeps its ETag when another comes to follow it.
		if !hasNext && len(items) < perPage {
			return all, nil
		}
	}
	return nil, Info.Errorf(codehost.Refused,
		"OpenSwarm cannot %s in %s, since the list has %d entries or more. Look after this one on GitHub.",
		c.purpose, r.FullName(), maxPages*perPage)
}

// post sends body, and reads the answer.
func post[Answer, Body any](ctx context.Context, r Repository, c call, body Body) (Answer, error) {
	return write[Answer](ctx, r, http.MethodPost, c, body)
}

// write is [post] for any method.
func write[Answer, Body any](
	ctx context.Context, r Repository, method string, c call, body Body,
) (answer Answer, err error) {
	request, err := r.account.api.NewRequest(method, r.path(c), body)
	if err != nil {
		return answer, r.fail(ctx, c, err)
	}
	response, err := r.send(ctx, c, request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, r.fail(ctx, c, err)
}
