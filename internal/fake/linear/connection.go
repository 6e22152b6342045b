package fakelinear

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// connection serves a list, given oldest first, as Linear does: newest first,
// filtered, without what is archived, and in pages. A cursor is a node's id.
func connection(list func() []object) resolver {
	return func(args input) (value, *failure) {
		size := pageSize(args)
		if size < 1 || size > maxPageSize {
			return nil, invalidInput(fmt.Sprintf("Argument Validation Error: first must be from 1 to %d", maxPageSize))
		}
		nodes := list()
		slices.Reverse(nodes)
		if after := args["after"]; after != nil {
			i := slices.IndexFunc(nodes, func(node object) bool { return node["id"] == after })
			if i < 0 {
				return nil, invalidInput("Argument Validation Error: after is not a cursor")
			}
			nodes = nodes[i+1:]
		}
		nodes = slices.DeleteFunc(nodes, func(node object) bool {
			return (node["archivedAt"] != nil && args["includeArchived"] != true) || !matches(node, args.object("filter"))
		})

		page, info := nodes[:min(size, len(nodes))], object{"hasNextPage": len(nodes) > size}
		if len(page) > 0 {
			info["endCursor"] = page[len(page)-1]["id"]
		}
		return object{"nodes": page, "pageInfo": info}, nil
	}
}

// matches applies a filter to an object, or a comparator to a scalar.
func matches(subject value, filter input) bool {
	for name := range filter {
		var holds bool
		switch name {
		case "eq":
			holds = subject == filter[name]
		case "eqIgnoreCase":
			holds = strings.EqualFold(fmt.Sprint(subject), filter.text(name))
		case "in":
			holds = slices.Contains(filter.list(name), subject)
		case "nin":
			holds = !slices.Contains(filter.list(name), subject)
		default:
			parent, _ := subject.(object)
			holds = matches(parent[name], filter.object(name))
		}
		if !holds {
			return false
		}
	}
	return true
}
