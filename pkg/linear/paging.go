package linear

// maxPages bounds one list, in case a server's cursors never end.
const maxPages = 2000

// fetchPage returns the page that follows a cursor, or the first for an empty one.
type fetchPage[Node any] func(after string) ([]Node, pageInfo, error)

func allPages[Node any](fetch fetchPage[Node]) ([]Node, error) {
	return remainingPages(nil, pageInfo{HasNextPage: true}, fetch)
}

// remainingPages completes a list of which nodes, ending at page, is the start.
func remainingPages[Node any](nodes []Node, page pageInfo, fetch fetchPage[Node]) ([]Node, error) {
	for count := 1; page.HasNextPage; count++ {
		more, next, err := fetch(page.EndCursor)
		if err != nil {
			return nil, err
		}
		if next.HasNextPage && (next.EndCursor == page.EndCursor || count == maxPages) {
			return nil, &Error{Kind: Outage, Message: "a list has pages without end"}
		}
		nodes, page = append(nodes, more...), next
	}
	return nodes, nil
}
