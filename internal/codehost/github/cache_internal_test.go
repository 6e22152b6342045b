package github

import (
	"slices"
	"strings"
	"testing"
)

func TestCacheDropsTheLeastRecentlyUsed(t *testing.T) {
	sized := func(path string, size int) entry { return entry{path: path, json: make([]byte, size)} }
	c := newCache(2 * sized("a", 1000).size())
	wantOnly := func(want string) {
		t.Helper()
		held := slices.DeleteFunc([]string{"a", "b", "c", "d"}, func(path string) bool { _, ok := c.get(path); return !ok })
		if got := strings.Join(held, ""); got != want {
			t.Errorf("the cache holds %q, want %q", got, want)
		}
	}
	c.put(sized("a", 1000))
	c.put(sized("b", 1000))
	c.put(sized("b", 1000))
	c.get("a")
	c.put(sized("c", 1000))
	wantOnly("ac")
	c.put(sized("d", 5000))
	wantOnly("")
}
