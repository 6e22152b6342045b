package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

const (

	// reportPolicy gives a report an origin of its own, so that it has no login, also when it is
	// opened outside its frame. Its scripts may draw, but it can load and send nothing.
	reportPolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; " +
		"style-src 'unsafe-inline'; img-src data:; font-src data:; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

	// reportFrame asks the page around it for a report, and becomes that. A frame's own request cannot
	// carry the session, and a credential in its address could be read by the report's script.
	// The frame may go nowhere, so it leaves a link that is clicked to that page too.
	reportFrame = `<!doctype html><script>
if (parent !== window) {
  onmessage = (event) => {
    if (event.source !== parent) return;
    document.open();
    document.write(event.data);
    document.close();
    addEventListener("click", follow);
    addEventListener("auxclick", follow);
  };
  const follow = (event) => {
    const href = event.target.closest?.("a[href]")?.getAttribute("href");
    if (href === undefined || event.defaultPrevented || event.button > 1) return;
    event.preventDefault();
    if (href.startsWith("#")) location.hash = href;
    else parent.postMessage({ open: href }, "*");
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
	Found squads.Operations
	// Offset is that of this page, and Older that of the next, if there is one.
	Offset, Older int
	Squads        []squad.Installed
	Repos         control.Repos
}

func (s *server) listOperations(r *http.Request) (squads.Operations, error) {
	offset, offsetErr := number(r, "offset", 0)
	limit, limitErr := number(r, "limit", 0)
	if err := cmp.Or(offsetErr, limitErr); err != nil {
		return squads.Operations{}, err
	}
	return squads.For(s.Control).Operations(r.Context(), squads.OperationSearch{
		Status: squad.Status(r.URL.Query().Get("status")), Limit: int(limit), Offset: int(offset),
	})
}

func (s *server) operationsPage(r *http.Request, live bool) (page, error) {
	offset, err := number(r, "offset", 0)
	if err != nil {
		return page{}, err
	}
	view := operations{Offset: int(offset)}
	view.Found, err = squads.For(s.Control).Operations(r.Context(), squads.OperationSearch{Offset: view.Offset})
	if view.Found.More {
		view.Older = view.Offset + control.DefaultPageSize
	}
	var squadsErr, reposErr error
	if !live {
		view.Squads, squadsErr = squads.For(s.Control).Squads(r.Context())
		view.Repos, reposErr = s.Control.Repos(r.Context())
	}
	return page{
		template: "operations", Title: "Operations", Section: "/operations", View: view,
	}, errors.Join(err, squadsErr, reposErr)
}

type operation struct {
	squad.Operation
	// Task is the operation's own, which has its reason and takes its orders.
	Task      task.Task
	HasReport bool
}

func (s *server) operationPage(r *http.Request, _ bool) (page, error) {
	o, err := s.Control.Operation(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, asNotFound(err)
	}
	t, taskErr := s.Control.Task(r.Context(), o.ID)
	hasReport, reportErr := squads.For(s.Control).HasReport(r.Context(), o)
	view := operation{Operation: o, Task: t, HasReport: hasReport}
	return page{template: "operation", Title: o.ID, Section: "/operations", View: view}, errors.Join(taskErr, reportErr)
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
