package guard

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// maxLinkHops is where Linux gives up on a chain of links.
const maxLinkHops = 40

// checkLinks refuses each link that leads out by way of a changed one, itself included.
func (c *checker) checkLinks(links map[string]string) {
	for _, link := range slices.Sorted(maps.Keys(links)) {
		_, via, leaves := follow(links, link)
		if leaves && slices.ContainsFunc(via, func(hop string) bool { return slices.Contains(c.changedLinks, hop) }) {
			c.refuse(link,
				"is a link to %q, which leaves the repository; link to one of its own files by a relative path",
				links[link])
		}
	}
}

// follow resolves name as the kernel would, since ".." after a link is not what it
// looks like. It returns where that ends, and the links on the way. A .git counts as outside.
func follow(links map[string]string, name string) (end string, via []string, leaves bool) {
	at, rest := ".", strings.Split(name, "/")
	for len(rest) > 0 && len(via) <= maxLinkHops {
		next := path.Join(at, rest[0])
		if next == ".." || strings.EqualFold(rest[0], ".git") {
			return "", via, true
		}
		target, isLink := links[next]
		rest = rest[1:]
		if !isLink {
			at = next
			continue
		}
		via = append(via, next)
		if path.IsAbs(target) {
			return "", via, true
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at, via, false
}
