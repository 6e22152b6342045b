package backtest

import "github.com/openswarm/openswarm/internal/interval"

// topPlaces is how many of a ranker's first files may hold the hit.
const topPlaces = 5

// Report is the score of each ranker over all cases.
type Report struct {
	Cases   int     `json:"cases"`
	Skipped Skipped `json:"skipped"`
	// Rankers has impact, and then the baselines.
	Rankers []Ranker `json:"rankers"`
	// Hinted is how often impact gave any file, and RightWhenHinted how often its first five then had a changed one.
	Hinted          Share `json:"hinted"`
	RightWhenHinted Share `json:"rightWhenHinted"`
	// ScopeRight is how often the scope of a hint was the true one.
	ScopeRight Share `json:"scopeRight"`
	// Results are the cases, newest first.
	Results []Result `json:"results"`
}

// Ranker is how often one way of ranking put a changed file first, and among the first five.
type Ranker struct {
	Name  string `json:"name"`
	First Share  `json:"first"`
	Top5  Share  `json:"top5"`
	// ImpactLead is by how much impact's Top5 is above this one's, case by case. Impact itself has none.
	ImpactLead *interval.Estimate `json:"impactLead,omitempty"`
}

func summarize(results []Result, skipped Skipped) Report {
	var impact, all, sources []int
	hinted, scopeRight := 0, 0
	for _, result := range results {
		impact = append(impact, result.Places.Impact)
		all = append(all, result.Places.BM25)
		sources = append(sources, result.Places.BM25Source)
		if len(result.Files) > 0 {
			hinted++
			if result.Scope == result.TrueScope {
				scopeRight++
			}
		}
	}
	return Report{
		Cases: len(results), Skipped: skipped, Results: results,
		Rankers: []Ranker{
			rankerOf("impact", impact), baselineOf("bm25", all, impact), baselineOf("bm25Source", sources, impact),
		},
		Hinted:          shareOf(hinted, len(results)),
		RightWhenHinted: shareOf(countWithin(impact, topPlaces), hinted),
		ScopeRight:      shareOf(scopeRight, hinted),
	}
}

func rankerOf(name string, places []int) Ranker {
	return Ranker{
		Name:  name,
		First: shareOf(countWithin(places, 1), len(places)), Top5: shareOf(countWithin(places, topPlaces), len(places)),
	}
}

func baselineOf(name string, places, impactPlaces []int) Ranker {
	wins, losses := 0, 0
	for i, place := range places {
		switch impactHits, baselineHits := isWithin(impactPlaces[i], topPlaces), isWithin(place, topPlaces); {
		case impactHits && !baselineHits:
			wins++
		case baselineHits && !impactHits:
			losses++
		}
	}
	baseline := rankerOf(name, places)
	baseline.ImpactLead = new(pairedDifference(wins, losses, len(places)))
	return baseline
}

func isWithin(place, last int) bool { return place >= 1 && place <= last }

func countWithin(places []int, last int) int {
	count := 0
	for _, place := range places {
		if isWithin(place, last) {
			count++
		}
	}
	return count
}
