package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// What a word is worth, by where a file has it.
const (
	inName   = 4.0
	inFolder = 1.5
)

var inContent = [...]float64{source.Mentioned: 0.6, source.Repeated: 1.2, source.InSymbol: 2}

// maxWords keeps a pasted log from drowning the sentences before it.
const maxWords = 200

// fillers are the words that any task may have, whatever it is about.
const fillers = `about add after again all also always and any are because been before being bug but can change could did does
	done each even every file fix for from get had has have how instead into issue its just like make may more must need never new
	not now off once one only other our out please should since some still such than that the their them then there these they
	this those too try two under until update use very want was way were what when where which while who why will with without work
	would wrong yet you your`

// hit is a word of the text in a file.
type hit struct {
	file, word int
	worth      float64
	inName     bool
}

// byWords scores the files by the words that they share with the text. A word counts for more the
// fewer files have it, and for less in a long file.
func (s *search) byWords(terms []term) {
	words := s.vocabularyOf(terms)
	hits := s.hitsOf(words)
	holders := make([]int, len(words.numbers))
	for _, h := range hits {
		holders[h.word]++
	}
	scores, prominent := map[int]float64{}, map[int]bool{}
	for _, h := range hits {
		scores[h.file] += h.worth * math.Log(1+float64(len(s.index.Files))/float64(holders[h.word]))
		prominent[h.file] = prominent[h.file] || h.inName
	}

	someNamed := len(s.matches) > 0
	var guesses []int
	best := 0.0
	for file := range scores {
		scores[file] *= s.weight(file)
		best = max(best, scores[file])
		// Beside a file that is named, a guess needs the text to have a word of its name too.
		if s.matches[file] == nil && (prominent[file] || !someNamed) {
			guesses = append(guesses, file)
		}
	}
	slices.SortFunc(guesses, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	for _, file := range guesses[:min(len(guesses), maxGuesses)] {
		if scores[file] >= guessShare*best {
			s.match(file)
		}
	}
	for file, match := range s.matches {
		if scores[file] > 0 {
			match.words = wordsScore * scores[file] / best
		}
	}
}

// vocabulary numbers the words of the text that may tell files apart.
type vocabulary struct {
	numbers map[source.Word]int
	// sieve rules most other words out sooner than the map can.
	sieve [1 << 12]bool
	// inPaths remembers the words in names and folders, which repeat.
	inPaths map[string][]int
}

func (s *search) vocabularyOf(terms []term) *vocabulary {
	ignored := map[source.Word]bool{}
	for filler := range strings.FieldsSeq(fillers) {
		ignored[source.WordOf(filler)] = true
	}
	v := &vocabulary{numbers: map[source.Word]int{}, inPaths: map[string][]int{}}
	for _, t := range terms {
		if s.spent[t.text] {
			continue
		}
		for text := range source.Split(t.text) {
			word := source.WordOf(text)
			if _, known := v.numbers[word]; !known && !ignored[word] && len(v.numbers) < maxWords {
				v.numbers[word], v.sieve[word>>20] = len(v.numbers), true
			}
		}
	}
	return v
}

func (v *vocabulary) number(word source.Word) (int, bool) {
	if !v.sieve[word>>20] {
		return 0, false
	}
	number, ok := v.numbers[word]
	return number, ok
}

func (v *vocabulary) inPath(part string) []int {
	numbers, known := v.inPaths[part]
	if !known {
		for word := range source.Split(part) {
			if number, ok := v.number(source.WordOf(word)); ok && !slices.Contains(numbers, number) {
				numbers = append(numbers, number)
			}
		}
		v.inPaths[part] = numbers
	}
	return numbers
}

func (s *search) hitsOf(words *vocabulary) []hit {
	const usualWords = 200
	var hits []hit
	worths := make([]float64, len(words.numbers))
	for i := range s.index.Files {
		file := &s.index.Files[i]
		if !file.Status.Authored() || file.Status == source.Binary || file.Status == source.Oversized {
			continue
		}
		brevity := 1 / (0.6 + 0.4*max(1, float64(file.Words.Len())/usualWords))
		for word, prominence := range file.Words.All() {
			if number, ok := words.number(word); ok {
				worths[number] = inContent[prominence] * brevity
			}
		}
		folders, _ := path.Split(file.Path)
		for _, number := range words.inPath(folders) {
			worths[number] += inFolder
		}
		named := words.inPath(source.Stem(file.Path))
		for _, number := range named {
			worths[number] += inName
		}
		for number, worth := range worths {
			if worth > 0 {
				hits = append(hits, hit{file: i, word: number, worth: worth, inName: slices.Contains(named, number)})
			}
		}
		clear(worths)
	}
	return hits
}
