package fakelinear

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPageSize = 50
	maxPageSize     = 250
)

func pageSize(args input) int {
	if size, err := strconv.Atoi(fmt.Sprint(args["first"])); err == nil {
		return size
	}
	return defaultPageSize
}

// connection gives a list, oldest first.
type connection func() []node

// page serves the list as Linear does: newest first, filtered, without what is
// archived, and in pages. A cursor is a node's id.
func (list connection) page(args input) (value, *failure) {
	size := pageSize(args)
	if size < 1 || size > maxPageSize {
		return nil, invalidInput(fmt.Sprintf("Argument Validation Error: first must be from 1 to %d", maxPageSize))
	}
	nodes := list()
	if after := args["after"]; after != nil {
		i := slices.IndexFunc(nodes, func(n node) bool { return n.field("id") == after })
		if i < 0 {
			return nil, invalidInput("Argument Validation Error: after is not a cursor")
		}
		nodes = nodes[:i]
	}
	var page []node
	info := object{"hasNextPage": false}
	for _, n := range slices.Backward(nodes) {
		if (n.field("archivedAt") != nil && args["includeArchived"] != true) || !matches(n, args.object("filter")) {
			continue
		}
		if len(page) == size {
			info["hasNextPage"] = true
			break
		}
		page, info["endCursor"] = append(page, n), n.field("id")
	}
	return object{"nodes": page, "pageInfo": info}, nil
}

// matches applies a filter to a node or a connection, or a comparator to a scalar.
func matches(subject value, filter input) bool {
	for name := range filter {
		if !holds(subject, name, filter) {
			return false
		}
	}
	return true
}

func holds(subject value, name string, filter input) bool {
	switch name {
	case "eq":
		return subject == filter[name]
	case "eqIgnoreCase":
		return strings.EqualFold(fmt.Sprint(subject), filter.text(name))
	case "containsIgnoreCase":
		text, _ := subject.(string)
		return strings.Contains(strings.ToLower(text), strings.ToLower(filter.text(name)))
	case "in":
		return slices.Contains(filter.list(name), subject)
	case "nin":
		return !slices.Contains(filter.list(name), subject)
	case "gt":
		at, _ := subject.(time.Time)
		bound, err := time.Parse(time.RFC3339, filter.text(name))
		return err == nil && at.After(bound)
	case "or":
		return slices.ContainsFunc(filter.list(name), func(option value) bool { return matches(subject, asInput(option)) })
	case "some":
		list, ok := subject.(connection)
		return ok && slices.ContainsFunc(list(), func(n node) bool { return matches(n, filter.object(name)) })
	}
	parent, ok := subject.(node)
	return ok && matches(parent.field(name), filter.object(name))
}
