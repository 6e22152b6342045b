package rank

import (
	"math"
	"path"
	"slices"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// inContent is what a word is worth, by how much a file makes of it.
var inContent = [...]float64{source.Mentioned: 0.6, source.Repeated: 1.2, source.InSymbol: 2}

// hit is a word of the text in a file.
type hit struct {
	file, word       int32
	content          float32
	inName, inFolder bool
}

// byWords credits the files that share words with the text. A word counts for more the
// fewer files have it, and for less in a long file.
func (s *search) byWords(terms []term) {
	words := vocabularyOf(slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return s.spent[t.text] }))
	hits := s.hitsOf(words)
	holders := make([]float64, len(words.stress))
	for _, h := range hits {
		holders[h.word]++
	}
	// Dividing by the text's length makes a long text no surer than a short one.
	squares := 1.0
	for word, stress := range words.stress {
		if holders[word] > 0 {
			squares += stress * stress
		}
	}
	weights := make([]float64, len(holders))
	for word, stress := range words.stress {
		weights[word] = stress * math.Log1p(float64(len(s.index.Files))/max(1, holders[word])) / math.Sqrt(squares)
	}

	for _, h := range hits {
		e := &s.evidence[h.file]
		e.content += weights[h.word] * float64(h.content)
		if h.inName {
			e.name += weights[h.word]
		}
		if h.inFolder {
			e.folder += weights[h.word]
		}
	}
	for i := range s.index.Files {
		if file := &s.index.Files[i]; hasWords(file.Status) {
			s.evidence[i].wholeName = words.names[plainName(source.Stem(file.Path))]
		}
	}
}

// hasWords reports whether a file can be found by words.
func hasWords(status source.Status) bool {
	return status.Authored() && status != source.Binary && status != source.Oversized
}

func (s *search) hitsOf(words *vocabulary) []hit {
	const usualWords = 200
	var hits []hit
	inPaths := pathWords{words: words, known: map[string][]int{}}
	inFile := make([]hit, len(words.stress))
	for i := range s.index.Files {
		file := &s.index.Files[i]
		if !hasWords(file.Status) {
			continue
		}
		brevity := 1 / (0.6 + 0.4*max(1, float64(file.Words.Len())/usualWords))
		for word, prominence := range file.Words.All() {
			if number, ok := words.number(word); ok {
				inFile[number].content = float32(inContent[prominence] * brevity)
			}
		}
		folders, _ := path.Split(file.Path)
		for _, number := range inPaths.of(folders) {
			inFile[number].inFolder = true
		}
		for _, number := range inPaths.of(source.Stem(file.Path)) {
			inFile[number].inName = true
		}
		for number, h := range inFile {
			if h != (hit{}) {
				h.file, h.word = int32(i), int32(number)
				hits = append(hits, h)
			}
		}
		clear(inFile)
	}
	return hits
}

// pathWords finds the text's words in names and folders. It remembers them, since those repeat.
type pathWords struct {
	words *vocabulary
	known map[string][]int
}

func (p pathWords) of(part string) []int {
	numbers, known := p.known[part]
	if !known {
		for word := range source.Split(part) {
			if number, ok := p.words.number(source.WordOf(word)); ok {
				numbers = append(numbers, number)
			}
		}
		p.known[part] = numbers
	}
	return numbers
}
