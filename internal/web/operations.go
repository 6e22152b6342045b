package web

import (
	"errors"
	"io"
	"net/http"

	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
)

const (
	operationsPerPage = 50

	// reportPolicy gives a report an origin of its own, so that it has no login, also when it is
	// opened outside its frame. Its scripts may draw, but it can load and send nothing.
	reportPolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; " +
		"style-src 'unsafe-inline'; img-src data:; font-src data:; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

	// reportFrame asks the page around it for a report, and becomes that. A frame's own request cannot
	// carry the session, and a credential in its address could be read by the report's script.
	reportFrame = `<!doctype html><script>
if (parent !== window) {
  onmessage = (event) => {
    if (event.source !== parent) return;
    document.open();
    document.write(event.data);
    document.close();
  };
  onload = () => parent.postMessage({ wants: "report" }, "*");
}
</script>`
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
	found, err := squads.For(s.Control).Operations(r.Context(), squads.OperationSearch{
		Limit: operationsPerPage, Offset: int(offset),
	})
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
	hasReport, reportErr := squads.For(s.Control).HasReport(r.Context(), o)
	return page{
		template: "operation", Title: o.ID, Section: "/operations", View: operation{Operation: o, HasReport: hasReport},
	}, errors.Join(asNotFound(err), reportErr)
}

func (s *server) serveReport(w http.ResponseWriter, r *http.Request) {
	html, err := squads.For(s.Control).Report(r.Context(), r.PathValue("id"))
	if err != nil {
		refuse(w, r, statusOf(asNotFound(err)), err.Error())
		return
	}
	serveSandboxed(w, html)
}

func serveReportFrame(w http.ResponseWriter, _ *http.Request) { serveSandboxed(w, reportFrame) }

func serveSandboxed(w http.ResponseWriter, html string) {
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
