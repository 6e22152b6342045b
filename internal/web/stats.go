package web

import (
	"cmp"
	"net/http"

	"github.com/openswarm/openswarm/internal/control/stats"
)

type statsView struct {
	stats.Stats
	// Period and Project are as they were asked for. Periods are those to choose from.
	Period, Project string
	Periods         []string
}

func (s *server) statsPage(r *http.Request, _ bool) (page, error) {
	query := r.URL.Query()
	view := statsView{
		Period: cmp.Or(query.Get("since"), stats.DefaultPeriod), Project: query.Get("project"),
		Periods: []string{"7d", "30d", "90d", "365d"},
	}
	var err error
	view.Stats, err = stats.For(s.Control).Stats(r.Context(), view.Period, view.Project)
	return page{template: "stats", Title: "Outcomes", Section: "/pulls", View: view}, err
}
