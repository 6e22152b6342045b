package rank

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/registry/source"
)

const (
	// maxMentions bounds the work on a text that is one long listing.
	maxMentions  = 2000
	maxPathBytes = 400
)

var (
	// javaFrame has a package where other languages' frames have folders.
	javaFrame = regexp.MustCompile(`at (?:\S*/)?((?:\w+\.)+)[\w$]+\.[\w$<>]+\((\w+\.(?:java|kt|scala)):`)
	// foreignPlaces are where the frames of libraries come from.
	foreignPlaces = []string{"node_modules/", "-packages/", "/lib/python", "/pkg/mod/", "/go/src/", "/.cargo/", "/rustc/", "vendor/", "node:"}
	// compiledFrom has the sources that the file in a frame may have been built from.
	compiledFrom = map[string][]string{".js": {".ts", ".tsx"}, ".mjs": {".mts"}, ".cjs": {".cts"}}
)

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' || r == '-'
}

// runs yields where each run of the runes that belong starts and ends, less the dots that end a sentence.
func runs(text string, belongs func(rune) bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for i, r := range text + " " {
			if belongs(r) {
				continue
			}
			if run := strings.TrimRight(text[start:i], ".-:/"); run != "" && !yield(start, start+len(run)) {
				return
			}
			_, size := utf8.DecodeRuneInString(text[i:])
			start = i + size
		}
	}
}

// lastRun returns the end of a path that holds only the runes of an ordinary name.
func lastRun(text string, belongs func(rune) bool) string {
	return text[len(strings.TrimRightFunc(text, belongs)):]
}

// byPaths credits the files whose paths end as one in the text does. Earlier mentions
// count for a little more, as do the inner frames of a trace.
func (s *search) byPaths(text string) {
	if strings.Contains(text, "\tat ") || strings.Contains(text, ".java:") {
		text = javaFrame.ReplaceAllStringFunc(text, func(frame string) string {
			parts := javaFrame.FindStringSubmatch(frame)
			return "at " + strings.ReplaceAll(parts[1], ".", "/") + parts[2] + ":"
		})
	}
	mentions := s.mentionsIn(text)
	if strings.Contains(text, "(most recent call last)") {
		slices.Reverse(mentions)
	}
	for i, files := range mentions {
		s.credit(files, pathScore*(1+0.5/float64(i+1)))
	}
}

// mentionsIn returns, for each path in the text, the files that fit it best.
func (s *search) mentionsIn(text string) [][]int {
	byEnding := make(map[string][]int, len(s.files))
	for i := range s.files {
		if file := &s.files[i]; file.Status.Authored() {
			ending := lastRun(file.Path, isNameRune)
			byEnding[ending] = append(byEnding[ending], i)
		}
	}
	var mentions [][]int
	seen := map[string]bool{}
	for start, end := range runs(text, isNameRune) {
		ending, before := text[start:end], text[max(0, start-maxPathBytes):start]
		for _, name := range sourcesOf(ending) {
			if isFolder := strings.HasPrefix(text[end:], "/"); isFolder || byEnding[name] == nil {
				continue
			}
			written := lastRun(before, func(r rune) bool { return !unicode.IsSpace(r) }) + ending
			if !seen[written] && len(seen) < maxMentions {
				seen[written] = true
				if files := s.bestFit(before+name, name != ending, byEnding[name]); len(files) > 0 {
					mentions, s.spent[ending] = append(mentions, files), true
				}
			}
			break
		}
	}
	return mentions
}

// sourcesOf returns a name, and then those of the files that it may be compiled from.
func sourcesOf(name string) []string {
	names := []string{name}
	for _, extension := range compiledFrom[path.Ext(name)] {
		names = append(names, source.Stem(name)+extension)
	}
	return names
}

// bestFit picks the candidates that have the most in common with the end of text.
func (s *search) bestFit(text string, compiled bool, candidates []int) []int {
	written := lastRun(text, func(r rune) bool { return isNameRune(r) || strings.ContainsRune("/:@", r) })
	foreign := slices.ContainsFunc(foreignPlaces, func(place string) bool { return strings.Contains(written, place) })
	var best []int
	bestFit := 0
	for _, candidate := range candidates {
		overlap := overlapOf(text, s.files[candidate].Path)
		sure := overlap.wholePath || overlap.wholeMention || overlap.parts > 1
		if foreign && !overlap.wholeMention {
			sure = overlap.parts > 1 && (overlap.wholePath || overlap.parts > 2 || strings.Contains(written, "-packages/"))
		} else if compiled {
			sure = overlap.parts > 0
		}
		if !sure {
			continue
		}
		fit := 2 * overlap.parts
		if overlap.wholePath {
			fit++
		}
		if fit > bestFit {
			best, bestFit = nil, fit
		}
		if fit == bestFit {
			best = append(best, candidate)
		}
	}
	// A script may be called "test" or "build", and then the word is seldom meant as its name.
	if !strings.ContainsAny(written, "./") && !strings.HasSuffix(written, "file") {
		return nil
	}
	return best
}

// overlap is what the end of a text has in common with a path.
type overlap struct {
	// parts counts the folders and the name.
	parts int
	// wholePath says that the text has all of the path, and wholeMention that it has no other folder before them.
	wholePath, wholeMention bool
}

func overlapOf(text, file string) overlap {
	var o overlap
	for {
		folders, part := path.Split(file)
		rest, ok := strings.CutSuffix(text, part)
		if !ok || lastRun(rest, isNameRune) != "" {
			return o
		}
		var hasFolder bool
		text, hasFolder = strings.CutSuffix(rest, "/")
		o.parts++
		o.wholePath = folders == ""
		o.wholeMention = !hasFolder || strings.Trim(lastRun(text, isNameRune), ".") == ""
		if o.wholePath || !hasFolder {
			return o
		}
		file = folders[:len(folders)-1]
	}
}
