package web

import (
	"errors"
	"io"
	"net/http"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/squad"
)

const (
	operationsPerPage = 50

	// reportPolicy gives a report an origin of its own, so that it has no login, also when it is
	// opened outside its frame. Its scripts may draw, but it can load and send nothing.
	reportPolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; font-src data:; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)

func (s *server) addOperations(mux *http.ServeMux) {
	mux.Handle("GET /operations", s.show(s.operationsPage))
	mux.Handle("GET /operations/{id}", s.show(s.operationPage))
	mux.HandleFunc("GET /operations/{id}/report", s.serveReport)
}

type operations struct {
	All []squad.Operation
	// Older is the offset of the next page, if there is one.
	Older int
}

func (s *server) operationsPage(r *http.Request, _ bool) (page, error) {
	offset, err := number(r, "offset", 0)
	if err != nil {
		return page{}, err
	}
	found, err := s.Control.Operations(r.Context(), control.OperationSearch{Limit: operationsPerPage, Offset: int(offset)})
	view := operations{All: found.Operations}
	if found.More {
		view.Older = int(offset) + operationsPerPage
	}
	return page{template: "operations", Title: "Operations", Section: "/operations", View: view}, err
}

type operation struct {
	squad.Operation
	HasReport bool
}

func (s *server) operationPage(r *http.Request, _ bool) (page, error) {
	o, err := s.Control.Operation(r.Context(), r.PathValue("id"))
	hasReport, reportErr := s.Control.HasReport(r.Context(), o)
	return page{template: "operation", Title: o.ID, Section: "/operations", View: operation{Operation: o, HasReport: hasReport}}, errors.Join(asNotFound(err), reportErr)
}

func (s *server) serveReport(w http.ResponseWriter, r *http.Request) {
	html, err := s.Control.Report(r.Context(), r.PathValue("id"))
	if err != nil {
		refuse(w, r, statusOf(asNotFound(err)), err.Error())
		return
	}
	w.Header().Set("Content-Security-Policy", reportPolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, html)
}

// operationBadge returns the class of the task's status that looks the same.
func operationBadge(status squad.Status) string {
	switch status {
	case squad.Classifying, squad.Active:
		return "running"
	case squad.Completed:
		return "succeeded"
	default:
		return string(status)
	}
}
