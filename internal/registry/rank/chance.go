package rank

import (
	"math"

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
	// activity is the logarithm of how much the file changes, whatever the task.
	activity float64
}

// fitsText reports whether anything in the text points to the file.
func (e evidence) fitsText() bool { return e.content+e.name+e.folder+e.wholeName+e.messages > 0 }

// The weights are in units of log-odds. They were fitted by maximum likelihood to the
// commits of the tuning repositories in docs/performance.md, and then rounded.
const (
	namedWeight       = 1.0
	certainWeight     = 1.0
	contentWeight     = 2.0
	bestContentWeight = 1.5
	nameWeight        = 0.3
	folderWeight      = 1.0
	wholeNameWeight   = 0.7
	messagesWeight    = 1.7
	activityWeight    = 0.5
)

var roleWeights = [...]float64{
	source.RoleSource: 0, source.RoleTest: -2, source.RoleExample: -1, source.RoleOther: 0,
	source.RoleFixture: -3, source.RoleDerived: -3,
}

// chances returns, for each file, the chance that it is the one to change. They add up to 1.
func (s *search) chances() []float64 {
	bestContent := math.SmallestNonzeroFloat64
	for _, e := range s.evidence {
		bestContent = max(bestContent, e.content)
	}
	odds := make([]float64, len(s.evidence))
	for i, e := range s.evidence {
		odds[i] = roleWeights[s.index.Files[i].Role] +
			contentWeight*math.Log1p(e.content) + bestContentWeight*e.content/bestContent +
			nameWeight*e.name + folderWeight*e.folder + wholeNameWeight*e.wholeName +
			messagesWeight*math.Log1p(e.messages) + activityWeight*e.activity
		if !s.index.Files[i].Status.Authored() {
			odds[i] = math.Inf(-1)
		}
	}
	for file, match := range s.matches {
		odds[file] += namedWeight * min(match.named, pathScore)
		if match.Certain {
			odds[file] += certainWeight
		}
	}

	total := math.SmallestNonzeroFloat64
	for i := range odds {
		odds[i] = math.Exp(odds[i])
		total += odds[i]
	}
	for i := range odds {
		odds[i] /= total
	}
	return odds
}
