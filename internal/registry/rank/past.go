package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/openswarm/openswarm/internal/registry/history"
	"github.com/openswarm/openswarm/internal/registry/source"
)

const (
	// A commit counts for half once halfLife more have followed it. That is long, because the commits just before another
	// are often by the same person on the same matter, which would look good on a repository's history and help no task.
	halfLife = 1000
	// messageScale makes the evidence of a commit with a few of the text's rarer words about 1.
	messageScale = 30
	// minTogether is how often two files must have changed together for that to be more than chance.
	minTogether = 2
	// minLeadChance is the chance from which a file brings along those that change with it.
	minLeadChance = 0.1
	// companionShare keeps such files behind the one that brings them along.
	companionShare = 0.3
	// minResemblance is how like the text a commit must be for its size to say something.
	minResemblance = 0.15
)

// past is the history, as it bears on the index's files and on the text.
type past struct {
	log history.Log
	// files has the files that each commit changed.
	files [][]int
	// resemblance says, from 0 to 1, how like the text each commit's message is.
	resemblance []float64
}

// worth is what a commit says of each of its files. That is less the older it is and the more files it has.
func (p past) worth(commit int) float64 {
	return math.Exp2(-float64(commit)/halfLife) / math.Sqrt(float64(len(p.log[commit].Paths)))
}

// byMessages credits the files of the commits whose messages resemble the text.
func (s *search) byMessages(terms []term) {
	s.past.resemblance = resemblances(s.past.log, vocabularyOf(terms))
	for commit, resemblance := range s.past.resemblance {
		for _, file := range s.past.files[commit] {
			s.evidence[file].messages += messageScale * resemblance * resemblance * s.past.worth(commit)
		}
	}
}

// resemblances returns the cosine between the text and each message. A word counts for more the fewer messages have it.
func resemblances(log history.Log, words *vocabulary) []float64 {
	type use struct{ commit, word int }
	var uses []use
	users := make([]float64, len(words.stress))
	for i, commit := range log {
		for word := range commit.Words.All() {
			if number, ok := words.number(word); ok {
				uses = append(uses, use{commit: i, word: number})
				users[number]++
			}
		}
	}
	weights, squares := make([]float64, len(users)), 0.0
	for word := range weights {
		weights[word] = words.stress[word] * math.Log1p(float64(len(log))/(users[word]+1))
		squares += weights[word] * weights[word]
	}
	const padding = 2 // keeps a message of one word from being a perfect match
	cosines := make([]float64, len(log))
	for _, u := range uses {
		cosines[u.commit] += weights[u.word] / math.Sqrt(squares*float64(log[u.commit].Words.Len()+padding))
	}
	return cosines
}

// companions returns the chance that a file must change because a likely one does, going by how often it did before.
// Only source files count: tests, manifests and changelogs follow nearly every change, and would crowd them out.
func (s *search) companions(chances []float64) map[int]float64 {
	companions := map[int]float64{}
	for lead, chance := range chances {
		if chance < minLeadChance || (s.matches[lead] == nil && !s.evidence[lead].fitsText()) {
			continue
		}
		commits, together := 0, map[int]int{}
		for _, files := range s.past.files {
			if slices.Contains(files, lead) {
				commits++
				for _, file := range files {
					together[file]++
				}
			}
		}
		for file, count := range together {
			companion := &s.index.Files[file]
			if file != lead && count >= minTogether && companion.Role == source.RoleSource && companion.Status.Authored() {
				companions[file] += companionShare * chance * float64(count) / float64(commits+minTogether)
			}
		}
	}
	return companions
}

// size estimates how many source files the task will change: as many as the text names, or as the commits
// that resemble it usually changed. A stack trace's files are not counted, since a fault lies in few of them.
func (s *search) size() int {
	named := 0
	for file, match := range s.matches {
		if match.Certain && !match.atLine && s.index.Files[file].Role == source.RoleSource {
			named++
		}
	}
	return max(1, named, s.past.usualSize())
}

// usualSize returns the median size of the commits that resemble the text, weighted by how much they do.
func (p past) usualSize() int {
	type vote struct {
		size   int
		weight float64
	}
	// Most changes are small, so it takes more than a slight resemblance to outweigh the first vote.
	votes := []vote{{size: 1, weight: 0.25}}
	total := votes[0].weight
	for commit, resemblance := range p.resemblance {
		if resemblance >= minResemblance {
			votes = append(votes, vote{size: p.log[commit].SourceFiles, weight: resemblance * resemblance})
			total += resemblance * resemblance
		}
	}
	slices.SortStableFunc(votes, func(a, b vote) int { return cmp.Compare(a.size, b.size) })
	median := 0
	for below := votes[0].weight; below < total/2; below += votes[median].weight {
		median++
	}
	return votes[median].size
}
