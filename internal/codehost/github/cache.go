package github

import (
	"container/list"
	"sync"
)

const (
	cacheBytes = 16 << 20
	// entryOverhead is about what an entry takes beside its text.
	entryOverhead = 200
)

// entry is GitHub's last answer for a path.
type entry struct {
	path, etag string
	// json has only the fields that are used: a few hundredths of what GitHub sent.
	json    []byte
	hasNext bool
}

func (e entry) size() int { return len(e.path) + len(e.etag) + len(e.json) + entryOverhead }

// cache keeps the most recently used entries that fit in its capacity, in bytes.
type cache struct {
	mu     sync.Mutex
	free   int
	byPath map[string]*list.Element
	recent list.List // of entry, the last used first
}

func newCache(capacity int) *cache {
	return &cache{free: capacity, byPath: map[string]*list.Element{}}
}

func (c *cache) get(path string) (entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byPath[path]
	if !ok {
		return entry{}, false
	}
	c.recent.MoveToFront(element)
	return element.Value.(entry), true
}

func (c *cache) put(e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byPath[e.path]; ok {
		c.remove(old)
	}
	c.byPath[e.path] = c.recent.PushFront(e)
	c.free -= e.size()
	for c.free < 0 {
		c.remove(c.recent.Back())
	}
}

func (c *cache) remove(element *list.Element) {
	removed := c.recent.Remove(element).(entry)
	delete(c.byPath, removed.path)
	c.free += removed.size()
}
