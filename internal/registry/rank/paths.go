package rank

import (
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/registry/source"
)

const (
	// maxMentions bounds the work on a text that is one long listing.
	maxMentions  = 2000
	maxPathBytes = 400
)

var (
	// javaFrame has a package where other languages' frames have folders.
	javaFrame = lazyregexp.New(`at (?:\S*/)?((?:\w+\.)+)[\w$]+\.[\w$<>]+\((\w+\.(?:java|kt|scala)):`)
	// libraryPlaces are where libraries are installed, and so where their frames come from.
	libraryPlaces = []string{
		"node_modules/", "-packages/", "/lib/python", "/pkg/mod/", "/local/go/src/", "/.cargo/", "/rustc/", "vendor/",
	}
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
		text = javaFrame().ReplaceAllStringFunc(text, func(frame string) string {
			parts := javaFrame().FindStringSubmatch(frame)
			return "at " + strings.ReplaceAll(parts[1], ".", "/") + parts[2] + ":"
		})
	}
	mentions := s.mentionsIn(text)
	if strings.Contains(text, "(most recent call last)") {
		slices.Reverse(mentions)
	}
	for i, m := range mentions {
		if s.credit(m.files, pathScore*(1+0.5/float64(i+1))) && m.atLine {
			for _, file := range m.files {
				s.matches[file].atLine = true
			}
		}
	}
}

// mention is a path in the text, with the files that fit it best.
type mention struct {
	files  []int
	atLine bool
}

// startsWithLine reports whether the text after a path gives a line of it.
func startsWithLine(after string) bool {
	number, hasColon := strings.CutPrefix(after, ":")
	return (hasColon && strings.IndexFunc(number[:min(1, len(number))], unicode.IsDigit) == 0) ||
		strings.HasPrefix(after, `", line `)
}

// mentionsIn returns the paths in the text that fit any file.
func (s *search) mentionsIn(text string) []mention {
	byEnding := make(map[string][]int, len(s.index.Files))
	for i := range s.index.Files {
		if file := &s.index.Files[i]; file.Status.Authored() {
			ending := lastRun(file.Path, isNameRune)
			byEnding[ending] = append(byEnding[ending], i)
		}
	}
	var mentions []mention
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
					mentions = append(mentions, mention{files: files, atLine: startsWithLine(text[end:])})
					s.spent[ending] = true
				}
			}
			break
		}
	}
	return mentions
}

// sourcesOf returns name, followed by the names of the files that it may be compiled from.
func sourcesOf(name string) []string {
	names := []string{name}
	for _, extension := range compiledFrom[path.Ext(name)] {
		names = append(names, source.Stem(name)+extension)
	}
	return names
}

// bestFit picks the candidates that have the most in common with the path at the end of text.
func (s *search) bestFit(text string, compiled bool, candidates []int) []int {
	written := lastRun(text, func(r rune) bool { return isNameRune(r) || strings.ContainsRune("/:@", r) })
	// Neither "Node.js" nor "build" is a path, even where there are files of such names.
	if !strings.Contains(written, "/") &&
		(compiled || (!strings.Contains(written, ".") && !strings.HasSuffix(written, "file"))) {
		return nil
	}
	fits := s.ruleFor(written, compiled)
	var best []int
	mostInCommon := 0
	for _, candidate := range candidates {
		overlap := overlapOf(text, s.index.Files[candidate].Path)
		if !overlap.wholeMention && !fits(overlap) {
			continue
		}
		// Fixtures have the names of users' files, such as index.js, so it takes a folder to name one.
		if s.index.Files[candidate].Role == source.RoleFixture && overlap.parts < 2 && !overlap.wholePath {
			continue
		}
		inCommon := 2 * overlap.parts
		if overlap.wholePath {
			inCommon++
		}
		if inCommon > mostInCommon {
			best, mostInCommon = nil, inCommon
		}
		if inCommon == mostInCommon {
			best = append(best, candidate)
		}
	}
	return best
}

// ruleFor says when a file is meant by a path that starts with other folders than its own.
func (s *search) ruleFor(written string, compiled bool) func(overlap) bool {
	for _, place := range libraryPlaces {
		if _, inLibrary, ok := strings.Cut(written, place); ok { // which is ours only if it is all there
			return func(o overlap) bool { return o.parts > max(1, strings.Count(inLibrary, "/")) }
		}
	}
	if compiled {
		return func(o overlap) bool { return o.parts > 0 }
	}
	top, _, _ := strings.Cut(written, "/")
	next, _ := s.index.Find(top + "/")
	if next < len(s.index.Files) && strings.HasPrefix(s.index.Files[next].Path, top+"/") {
		// Else it is one of ours that is yet to be made.
		return func(o overlap) bool { return o.wholePath && o.parts > 1 }
	}
	return func(o overlap) bool { return o.wholePath || o.parts > 1 }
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
