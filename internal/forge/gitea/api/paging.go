package api

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

const (
	// pageSize is the most that a server gives by default. One may be set to give fewer.
	pageSize = 50
	maxPages = 200
)

// List reads every page of a list that the server sends as an array. It is not for an
// issue's comments or timeline, which come whole unless a page is asked for.
func List[Item any](ctx context.Context, c Client, call Call) ([]Item, error) {
	return ListIn(ctx, c, call, func(page []Item) []Item { return page })
}

// ListIn is [List] for pages that wrap their items.
func ListIn[Page, Item any](ctx context.Context, c Client, call Call, itemsOf func(Page) []Item) ([]Item, error) {
	items, whole, err := readPages(ctx, c, call, maxPages, itemsOf)
	if err == nil && !whole {
		return nil, Info.Errorf(codehost.Refused,
			"OpenSwarm cannot %s, since the list has %d entries or more.", call.Purpose, len(items))
	}
	return items, err
}

// ListStart is [List] for no more than the first pages.
func ListStart[Item any](ctx context.Context, c Client, call Call, pages int) ([]Item, error) {
	items, _, err := readPages(ctx, c, call, pages, func(page []Item) []Item { return page })
	return items, err
}

// readPages does not take a short page for the last, since it cannot know the server's page size.
func readPages[Page, Item any](
	ctx context.Context, c Client, call Call, pages int, itemsOf func(Page) []Item,
) (items []Item, whole bool, err error) {
	start := call.Path + "?"
	if strings.Contains(call.Path, "?") {
		start = call.Path + "&"
	}
	for number := 1; number <= pages; number++ {
		call.Path = fmt.Sprintf("%slimit=%d&page=%d", start, pageSize, number)
		var page Page
		header, err := c.send(ctx, http.MethodGet, call, nil, &page)
		if err != nil {
			return nil, false, err
		}
		found := itemsOf(page)
		items = append(items, found...)
		total, err := strconv.Atoi(header.Get("X-Total-Count"))
		if hasTotal := err == nil; len(found) == 0 || (hasTotal && len(items) >= total) {
			return items, true, nil
		}
	}
	return items, false, nil
}
