package guard

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const (
	minTokenLength = 20
	// encodedLength is how much base64 before a match makes that a part of it, as encodedData spells out.
	encodedLength = 64

	// A pattern runs on the text from lookBehind bytes before a keyword to twice stride bytes after it. That
	// covers the tokens whose keywords are in the first stride, so the search for keywords goes on from there.
	lookBehind, stride = 128, 2048
)

var (
	privateKeyPattern = lazyregexp.New(
		`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?s:.{0,200}?)[A-Za-z0-9+/]{40}[^-]*`)
	// wordEnd matches text that ends amid a word, unless escapeEnd does too.
	wordEnd = lazyregexp.New(`[A-Za-z0-9]$`)
	// escapeEnd matches text that ends in an escape of a string, a URL or a terminal.
	escapeEnd = lazyregexp.New(
		`(?:\\(?:[A-Za-z]|[0-7]{1,3}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4})|%(?:25)*[[:xdigit:]]{2}|\[[\d;]*[mGHJK])$`)
	restOfWord  = lazyregexp.New(`^[\w-]*`)
	encodedData = lazyregexp.New(`^[\w+/\r\n-]{63}[+/_-]$`)
)

// findShapes returns all in text that looks like a credential, in order and each once.
func findShapes(text []byte) []credential {
	found := findPrivateKeys(text)
	lowered := lowerASCII(text)
	for _, rule := range tokenRules() {
		for _, keyword := range rule.keywords {
			found = append(found, rule.find(text, lowered, keyword)...)
		}
	}
	// Where rules overlap, the longest match is the whole token.
	slices.SortStableFunc(found, func(a, b credential) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(len(b.value), len(a.value)))
	})
	return slices.CompactFunc(found, func(a, b credential) bool { return a.offset == b.offset })
}

func findPrivateKeys(text []byte) (found []credential) {
	for _, span := range privateKeyPattern().FindAllIndex(text, -1) {
		found = append(found, credential{name: "a private key", value: string(text[span[0]:span[1]]), offset: span[0]})
	}
	return found
}

// find returns the rule's tokens around each place where keyword is in lowered, which is text in lower case.
func (r tokenRule) find(text, lowered []byte, keyword string) (found []credential) {
	for at := 0; at < len(text); at += stride {
		distance := bytes.Index(lowered[at:], []byte(keyword))
		if distance < 0 {
			break
		}
		at += distance
		from := max(at-lookBehind, 0)
		for _, match := range r.pattern().FindAllSubmatchIndex(text[from:min(at+2*stride, len(text))], -1) {
			start, end := tokenSpan(lowered[from:], match, keyword)
			start, end = from+start, from+end
			if start < at+stride && r.looksReal(text[:start], string(text[start:end])) {
				token := string(text[start:endOfToken(text, end)])
				found = append(found, credential{name: r.name, value: token, offset: start})
			}
		}
	}
	return found
}

// tokenSpan leaves out what a pattern matches around its token, which is then its first group.
func tokenSpan(lowered []byte, match []int, keyword string) (start, end int) {
	if len(match) > 2 && match[2] >= 0 && bytes.Contains(lowered[match[2]:match[3]], []byte(keyword)) {
		return match[2], match[3]
	}
	return match[0], match[1]
}

// beginsWord tells a token from a chance prefix in encoded data.
func beginsWord(before []byte) bool {
	// A plus begins a line of a patch and is a space in a query, but it is also a digit of base64.
	if bytes.HasSuffix(before, []byte("+")) {
		return !endsAmidEncodedData(before)
	}
	end := before[max(len(before)-encodedLength, 0):]
	return !wordEnd().Match(end) || escapeEnd().Match(end)
}

func endsAmidEncodedData(text []byte) bool {
	isPatchLine := bytes.HasSuffix(text, []byte("\n+"))
	return !isPatchLine && encodedData().Match(text[max(len(text)-encodedLength, 0):])
}

// endOfToken goes on past a match that ends amid a word, so that a token which is longer than
// its pattern says is masked whole.
func endOfToken(text []byte, end int) int {
	return end + len(restOfWord().Find(text[end:min(end+stride, len(text))]))
}

// looksReal judges a match, given the text before it.
func (r tokenRule) looksReal(before []byte, token string) bool {
	if len(token) < minTokenLength || !beginsWord(before) || isPlaceholder(token) || isLetterSequence(token) {
		return false
	}
	wording := wordingOf(token, r.pattern().String())
	if r.certain {
		return !wording.isPhrase()
	}
	isName := wording.isPhrase() || wording.mayBeName() || identifier().MatchString(token)
	return !endsAmidEncodedData(before) && !isName && entropy(token) >= r.minEntropy
}

// lowerASCII keeps every byte at its offset, which [bytes.ToLower] does not.
func lowerASCII(text []byte) []byte {
	lowered := bytes.Clone(text)
	for i, c := range lowered {
		if 'A' <= c && c <= 'Z' {
			lowered[i] = c + 'a' - 'A'
		}
	}
	return lowered
}
