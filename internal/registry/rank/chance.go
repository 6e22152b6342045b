package rank

import (
	"math"
	"slices"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// evidence is what speaks for a file, apart from being named. More is better in each field.
type evidence struct {
	// These measure the text's words in the file's code, in its name and in its folders, the rarer the more.
	content, name, folder float64
	// wholeName is set if one word of the text is the file's name.
	wholeName float64
	// messages measures how much the commits that changed the file resemble the text.
	messages float64
}

// fitsText reports whether anything in the text points to the file.
func (e evidence) fitsText() bool { return e.content+e.name+e.folder+e.wholeName+e.messages > 0 }

// The weights are in units of log-odds. They were fitted by maximum likelihood to the
// commits of the tuning repositories in docs/performance.md, and then rounded.
const (
	namedWeight       = 2.5
	certainWeight     = 2.3
	contentWeight     = 1.9
	bestContentWeight = 1.0
	nameWeight        = 0.8
	folderWeight      = 2.0
	wholeNameWeight   = 1.0
	messagesWeight    = 1.2
)

// roleWeights were fitted too, but for that of derived files: commits often change a changelog, yet no task lies in one.
var roleWeights = [...]float64{
	source.RoleSource: 0, source.RoleTest: -2.5, source.RoleExample: -3.5, source.RoleOther: 0,
	source.RoleFixture: -3.5, source.RoleDerived: -3.5,
}

// chances returns, for each file, the chance that it is the one to change.
func (s *search) chances() []float64 {
	bestContent := math.SmallestNonzeroFloat64
	for _, e := range s.evidence {
		bestContent = max(bestContent, e.content)
	}
	logOdds := make([]float64, len(s.evidence))
	for i, e := range s.evidence {
		logOdds[i] = roleWeights[s.index.Files[i].Role] +
			contentWeight*math.Log1p(e.content) + bestContentWeight*e.content/bestContent +
			nameWeight*e.name + folderWeight*e.folder + wholeNameWeight*e.wholeName +
			messagesWeight*math.Log1p(e.messages)
		if !s.index.Files[i].Status.Authored() {
			logOdds[i] = math.Inf(-1)
		}
	}
	for file, match := range s.matches {
		logOdds[file] += namedWeight * min(match.named, pathScore)
		if match.Certain {
			logOdds[file] += certainWeight
		}
	}

	return softmax(logOdds)
}

// softmax turns log-odds into chances. Only the best maxRivals share the whole between them, since
// otherwise the sheer number of a large repository's files would leave no chance to any.
func softmax(logOdds []float64) []float64 {
	const maxRivals = 200
	rivals := slices.Sorted(slices.Values(logOdds))
	rivals = rivals[max(0, len(rivals)-maxRivals):]
	highest := slices.Max(append(rivals, 0)) // taken off each, so that no power overflows
	total := math.SmallestNonzeroFloat64
	for _, rival := range rivals {
		total += math.Exp(rival - highest)
	}
	chances := make([]float64, len(logOdds))
	for i := range chances {
		chances[i] = math.Exp(logOdds[i]-highest) / total
	}
	return chances
}
