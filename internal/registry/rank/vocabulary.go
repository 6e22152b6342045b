package rank

import (
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// maxWords keeps a pasted log from drowning the sentences before it.
const maxWords = 200

// How much a word of the text counts.
const (
	titleStress = 1.0
	bodyStress  = 0.4
	// repeatStress is added for each further use, up to maxStress.
	repeatStress = 0.2
	maxStress    = 2.0
)

// fillers are the words that any task may have, whatever it is about.
const fillers = `about add after again all also always and any are because been before being bug but can change come could did does
	done each even every file fix for from get had has have how instead into issue its just like make may more must need never new
	not now off once one only other our out please should since some still such than that the their them then there these they
	this those too try two under until update use very want was way were what when where which while who why will with without work
	would wrong yet you your`

// vocabulary numbers the words of the text that may tell files apart.
type vocabulary struct {
	numbers map[source.Word]int
	// stress says how much each counts.
	stress []float64
	// sieve rules most other words out sooner than the map can.
	sieve [1 << 12]bool
	// names has the stress of each part of a term, short ones too, by its [plainName].
	names map[string]float64
}

func vocabularyOf(terms []term) *vocabulary {
	ignored := map[source.Word]bool{}
	for filler := range strings.FieldsSeq(fillers) {
		ignored[source.WordOf(filler)] = true
	}
	v := &vocabulary{numbers: map[source.Word]int{}, names: map[string]float64{}}
	for _, t := range terms {
		stress := bodyStress
		if t.inTitle {
			stress = titleStress
		}
		for _, part := range t.parts {
			if name := plainName(part); len(name) > 1 && !ignored[source.WordOf(name)] {
				v.names[name] = max(v.names[name], stress)
			}
		}
		for text := range source.Split(t.text) {
			if word := source.WordOf(text); !ignored[word] {
				v.add(word, stress, t.uses)
			}
		}
	}
	return v
}

func (v *vocabulary) add(word source.Word, stress float64, uses int) {
	number, known := v.numbers[word]
	if !known {
		if len(v.stress) == maxWords {
			return
		}
		number, uses = len(v.stress), uses-1
		v.numbers[word], v.sieve[word>>20] = number, true
		v.stress = append(v.stress, stress)
	}
	v.stress[number] = min(maxStress, v.stress[number]+repeatStress*float64(uses))
}

func (v *vocabulary) number(word source.Word) (int, bool) {
	if !v.sieve[word>>20] {
		return 0, false
	}
	number, ok := v.numbers[word]
	return number, ok
}

// plainName makes the same of "IPMask", "ip_mask" and "ip-mask".
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
