package eval

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/interval"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Summary says what an eval is, and how far it has come.
type Summary struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Path      string    `json:"path"`
	CreatedAt time.Time `json:"createdAt"`
	// BudgetUSD is zero if only the config's budgets hold it.
	BudgetUSD float64 `json:"budgetUsd,omitempty"`
	// Pending counts the replays that have not ended.
	Pending int         `json:"pending"`
	Arms    []ArmResult `json:"arms"`
}

// Report is all that an eval has found so far.
type Report struct {
	Summary
	// Comparisons set each later arm against the first.
	Comparisons []Comparison `json:"comparisons"`
	// Caveats say what limits the meaning of the figures.
	Caveats []string `json:"caveats"`
	Replays []Replay `json:"replays"`
}

// ArmResult has the figures of one arm, over its judged replays.
type ArmResult struct {
	Name string `json:"name"`
	// Cases counts the cases with a judged replay. Replays is the sum of Resolved, Wrong and HeldBack.
	Cases    int `json:"cases"`
	Replays  int `json:"replays"`
	Resolved int `json:"resolved"`
	// Wrong work was handed in, and fails the hidden tests.
	Wrong    int `json:"wrong"`
	HeldBack int `json:"heldBack"`
	Unjudged int `json:"unjudged"`

	ResolvedRate interval.Estimate `json:"resolvedRate"`
	WrongRate    interval.Estimate `json:"wrongRate"`
	HeldBackRate interval.Estimate `json:"heldBackRate"`

	// CostUSD lacks the calls that have reported no cost, unless CostKnown is set.
	CostUSD   float64 `json:"costUsd"`
	CostKnown bool    `json:"costKnown"`
	// These two are absent where too few cases bear on them.
	CostPerResolvedUSD *interval.Estimate `json:"costPerResolvedUsd,omitempty"`
	SecondsPerReplay   *interval.Estimate `json:"secondsPerReplay,omitempty"`

	Gates []GateResult `json:"gates"`
}

// GateResult says what one gate has stopped in one arm.
type GateResult struct {
	Gate string `json:"gate"`
	// SentBack counts the replays whose work it has sent back, and Mended those of them that were then resolved.
	SentBack int `json:"sentBack"`
	Mended   int `json:"mended"`
	// HeldBack counts the replays that have ended at it, and WereRight those of them that pass the hidden tests.
	HeldBack  int `json:"heldBack"`
	WereRight int `json:"wereRight"`
}

// Comparison sets an arm against the first, case by case.
type Comparison struct {
	Arm      string     `json:"arm"`
	Against  string     `json:"against"`
	Cases    int        `json:"cases"`
	Resolved Difference `json:"resolved"`
	Wrong    Difference `json:"wrong"`
}

// Complete returns the report on the replays of the named arms.
func (s Summary) Complete(arms []string, replays []Replay, caveats []string) Report {
	report := Report{Summary: s, Comparisons: []Comparison{}, Caveats: append([]string{}, caveats...), Replays: replays}
	for _, replay := range replays {
		if replay.Outcome == Pending {
			report.Pending++
		}
	}
	for i, arm := range arms {
		report.Arms = append(report.Arms, resultOf(arm, replays))
		if i > 0 {
			report.Comparisons = append(report.Comparisons, compare(arm, arms[0], replays))
		}
	}
	return report
}

// byCase has an arm's judged replays.
type byCase map[string][]Replay

func judgedIn(arm string, replays []Replay) byCase {
	judged := byCase{}
	for _, replay := range replays {
		if replay.Arm == arm && replay.IsJudged() {
			judged[replay.Case] = append(judged[replay.Case], replay)
		}
	}
	return judged
}

// measure is a figure of one replay.
type measure func(Replay) float64

func is(outcome Outcome) measure {
	return func(r Replay) float64 {
		if r.Outcome == outcome {
			return 1
		}
		return 0
	}
}

func (m measure) meanOf(replays []Replay) (mean float64) {
	for _, replay := range replays {
		mean += m(replay)
	}
	return mean / float64(len(replays))
}

// means returns each case's mean, in the order of the cases' ids.
func (cases byCase) means(m measure) (means []float64) {
	for _, id := range slices.Sorted(maps.Keys(cases)) {
		means = append(means, m.meanOf(cases[id]))
	}
	return means
}

func resultOf(arm string, replays []Replay) ArmResult {
	judged := judgedIn(arm, replays)
	counts, usage := map[Outcome]int{}, agent.Usage{CostKnown: true}
	for _, replay := range replays {
		if replay.Arm != arm {
			continue
		}
		counts[replay.Outcome]++
		if replay.IsJudged() {
			usage = usage.Plus(replay.Usage)
		}
	}
	result := ArmResult{
		Name: arm, Cases: len(judged), Replays: counts[Resolved] + counts[Wrong] + counts[HeldBack],
		Resolved: counts[Resolved], Wrong: counts[Wrong], HeldBack: counts[HeldBack], Unjudged: counts[Unjudged],
		ResolvedRate: rate(judged.means(is(Resolved))), WrongRate: rate(judged.means(is(Wrong))),
		HeldBackRate: rate(judged.means(is(HeldBack))),
		CostUSD:      usage.CostUSD, CostKnown: usage.CostKnown, Gates: gateResults(judged),
	}
	if usage.CostKnown {
		costs := judged.means(func(r Replay) float64 { return r.Usage.CostUSD })
		result.CostPerResolvedUSD = ratio(costs, judged.means(is(Resolved)))
	}
	seconds := judged.means(func(r Replay) float64 { return r.Seconds })
	result.SecondsPerReplay = ratio(seconds, slices.Repeat([]float64{1}, len(seconds)))
	return result
}

func gateResults(judged byCase) []GateResult {
	byGate := map[string]*GateResult{}
	of := func(gate string) *GateResult {
		byGate[gate] = cmp.Or(byGate[gate], &GateResult{Gate: gate})
		return byGate[gate]
	}
	for _, replay := range slices.Concat(slices.Collect(maps.Values(judged))...) {
		for _, gate := range slices.Compact(slices.Sorted(slices.Values(replay.SentBackBy))) {
			of(gate).SentBack++
			if replay.Outcome == Resolved {
				of(gate).Mended++
			}
		}
		if replay.Outcome == HeldBack {
			of(replay.HeldBy).HeldBack++
		}
		if replay.WasRight {
			of(replay.HeldBy).WereRight++
		}
	}
	results := []GateResult{}
	for _, gate := range slices.Sorted(maps.Keys(byGate)) {
		results = append(results, *byGate[gate])
	}
	return results
}

func compare(arm, against string, replays []Replay) Comparison {
	ours, theirs := judgedIn(arm, replays), judgedIn(against, replays)
	maps.DeleteFunc(ours, func(id string, _ []Replay) bool { return theirs[id] == nil })
	maps.DeleteFunc(theirs, func(id string, _ []Replay) bool { return ours[id] == nil })
	differenceIn := func(outcome Outcome) Difference {
		gaps := ours.means(is(outcome))
		for i, share := range theirs.means(is(outcome)) {
			gaps[i] -= share
		}
		return difference(gaps)
	}
	return Comparison{Arm: arm, Against: against, Cases: len(ours), Resolved: differenceIn(Resolved), Wrong: differenceIn(Wrong)}
}
