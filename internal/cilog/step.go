package cilog

import "bytes"

const (
	maxHeaderLines = 12
	maxRecentLines = 60
	// maxRepeats is how often lines that differ only in their numbers count as news.
	maxRepeats = 5
)

// A step gathers, in bounded memory, the lines of one step that may be worth showing.
type step struct {
	failed   bool
	inHeader bool
	header   []line // the command, without its environment
	inEnv    bool

	evidence [ranks]evidence
	signs    recogniser
	goTests  goTests
	recent   recent
}

func (s *step) hasCause() bool { return len(s.evidence[cause].lines) > 0 }

func (s *step) add(number int, k kind, text []byte) {
	s.failed = s.failed || k == annotatedError
	if s.inHeader {
		s.addToHeader(number, text)
		return
	}
	for _, logged := range s.goTests.add(number, text) {
		s.evidence[cause].keep(logged)
	}

	found := s.signs.recognise(k, text, s.recent.last())
	if found != nil && found != &passed {
		s.evidence[found.rank].open(found, text, &s.recent)
	}
	for r := range s.evidence {
		s.evidence[r].follow(number, text, found == &passed)
	}
	s.recent.add(number, text)
}

func (s *step) addToHeader(number int, text []byte) {
	s.inEnv = s.inEnv || string(text) == "env:"
	if !s.inEnv && len(s.header) < maxHeaderLines {
		s.header = append(s.header, line{number, string(text)})
	}
}

// evidence is the first lines of one rank, with the lines around them: an excerpt's worth at most.
type evidence struct {
	lines  []line
	size   int
	wanted int            // how many of the coming lines to keep
	seen   map[string]int // by text without digits
	shape  []byte
}

func (e *evidence) full() bool { return e.size >= maxExcerptBytes }

func (e *evidence) keep(l line) {
	if !e.full() {
		e.lines, e.size = append(e.lines, l), e.size+len(l.text)+1
	}
}

// open starts a passage at text, which the next call of follow keeps.
func (e *evidence) open(found *sign, text []byte, before *recent) {
	if e.full() || e.repeats(text) {
		return
	}
	if e.wanted == 0 {
		for _, l := range before.lines(found.before) {
			e.keep(l)
		}
	}
	e.wanted = max(e.wanted, 1+found.after)
}

func (e *evidence) repeats(text []byte) bool {
	e.shape = e.shape[:0]
	for _, c := range bytes.TrimSpace(text) {
		if !isDigit(c) {
			e.shape = append(e.shape, c)
		}
	}
	if e.seen[string(e.shape)] == maxRepeats {
		return true
	}
	if e.seen == nil {
		e.seen = map[string]int{}
	}
	e.seen[string(e.shape)]++
	return false
}

// follow keeps a line if a passage is open and the line does not end it.
func (e *evidence) follow(number int, text []byte, ends bool) {
	if ends {
		e.wanted = 0
	} else if e.wanted > 0 {
		e.wanted--
		e.keep(line{number, string(text)})
	}
}

// recent is a ring of a step's latest lines, which reuses their memory.
type recent struct {
	texts  [maxRecentLines][]byte
	count  int
	number int // of the latest
}

func (r *recent) add(number int, text []byte) {
	slot := &r.texts[r.count%maxRecentLines]
	*slot = append((*slot)[:0], text...)
	r.count, r.number = r.count+1, number
}

func (r *recent) last() []byte { return r.texts[(r.count+maxRecentLines-1)%maxRecentLines] }

// lines returns up to n lines, the latest first.
func (r *recent) lines(n int) []line {
	lines := make([]line, min(n, r.count))
	for i := range lines {
		lines[i] = line{r.number - i, string(r.texts[(r.count-1-i)%maxRecentLines])}
	}
	return lines
}
