package web

import (
	"fmt"
	"net/http"

	"github.com/openswarm/openswarm/internal/control/evals"
	"github.com/openswarm/openswarm/internal/eval"
)

func (s *server) evalsPage(r *http.Request, _ bool) (page, error) {
	summaries, err := evals.For(s.Control).List(r.Context())
	return page{template: "evals", Title: "Evals", Section: "/evals", View: summaries}, err
}

type evalView struct {
	eval.Report
	Plot plot
}

func (s *server) evalPage(r *http.Request, _ bool) (page, error) {
	report, err := s.evalReport(r)
	view := evalView{Report: report, Plot: plotOf(report.Arms)}
	return page{template: "eval", Title: "Eval " + report.ID, Section: "/evals", View: view}, err
}

func (s *server) evalReport(r *http.Request) (eval.Report, error) {
	report, err := evals.For(s.Control).Report(r.Context(), r.PathValue("id"))
	return report, asNotFound(err)
}

func (s *server) cancelEval(by string) func(*http.Request) (eval.Report, error) {
	return func(r *http.Request) (eval.Report, error) {
		report, err := evals.For(s.Control).Cancel(r.Context(), r.PathValue("id"), by)
		return report, asNotFound(err)
	}
}

// plot sets each arm's share of resolved cases against what one of its replays costs.
type plot struct {
	Points []point
	// Scale has the costs at the left, the middle and the right.
	Scale []string
	// Unplaced has the arms whose cost is not known.
	Unplaced []string
}

// point has its places as percentages of the plot, from the top left.
type point struct {
	Name, Reading     string
	X, Y, Top, Bottom float64
	// IsRight says that the name fits only to the left of the point.
	IsRight bool
}

func plotOf(arms []eval.ArmResult) (p plot) {
	costOf := func(arm eval.ArmResult) float64 { return arm.CostUSD / float64(max(arm.Replays, 1)) }
	var largest float64
	for _, arm := range arms {
		largest = max(largest, costOf(arm))
	}
	right := roundUp(largest)
	p.Scale = []string{tick(0), tick(right / 2), tick(right)}
	for _, arm := range arms {
		switch rate, x := arm.ResolvedRate, percent(costOf(arm), right); {
		case arm.Replays == 0:
		case !arm.CostKnown:
			p.Unplaced = append(p.Unplaced, arm.Name)
		default:
			p.Points = append(p.Points, point{
				Name: arm.Name, Reading: fmt.Sprintf("%s resolved, at $%.2f a replay", rate.Percent(), costOf(arm)),
				X: x, Y: 100 - 100*rate.Value, Top: 100 - 100*rate.High, Bottom: 100 - 100*rate.Low, IsRight: x > 60,
			})
		}
	}
	return p
}
