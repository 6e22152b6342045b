package web

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control/overview"
)

// restFactor keeps a page that is slow to render from taking more than a fifth of a core.
const restFactor = 4

// page is a template file and what it shows. Its blocks "head" and "body" are kept
// up to date in the browser, and "still" is not.
type page struct {
	template string
	Title    string
	// Section is the page's place in the navigation.
	Section string
	View    any // html/template checks it when it runs
	Glance  overview.Glance
}

// pageFunc reads what a page shows. If live, that is only for the blocks that are kept up to date.
type pageFunc func(r *http.Request, live bool) (page, error)

// liveBlocks are also the ids of their elements.
var liveBlocks = []string{"navigation", "notice", "head", "body"}

// rendering has the HTML of each live block.
type rendering struct {
	blocks map[string]string
	took   time.Duration
}

var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/layout.html",
		"templates/parts.html"))
	entries, _ := files.ReadDir("templates") // it is embedded
	pages := map[string]*template.Template{}
	for _, entry := range entries {
		pages[strings.TrimSuffix(entry.Name(),
			".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/"+entry.Name()))
	}
	return pages
})

func (p page) render(block string) (string, error) {
	var html bytes.Buffer
	err := templates()[p.template].ExecuteTemplate(&html, block, p)
	return html.String(), err
}

func (s *server) read(r *http.Request, read pageFunc, live bool) (page, error) {
	p, err := read(r, live)
	if err != nil {
		p = page{template: "error", Title: http.StatusText(statusOf(err)), View: sentence(err.Error())}
	}
	var glanceErr error
	p.Glance, glanceErr = overview.For(s.Control).Glance(r.Context())
	return p, cmp.Or(err, glanceErr)
}

// show serves a page, and at the same address a stream of its blocks as they change.
// A stream begins with all of them, so one that is opened again has missed nothing.
func (s *server) show(read pageFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if wantsStream(r) {
			s.streamPage(w, r, read)
			return
		}
		p, readErr := s.read(r, read, false)
		html, err := p.render("page")
		if err != nil {
			s.Logger.Error("cannot render a page", zap.Error(err))
			http.Error(w, "The page cannot be shown; the daemon's log says why.", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set(pageHeader, "true")
		if readErr != nil {
			w.WriteHeader(statusOf(readErr))
		}
		_, _ = w.Write([]byte(html))
	}
}

func (s *server) streamPage(w http.ResponseWriter, r *http.Request, read pageFunc) {
	var sent map[string]string
	var seen *moment
	s.stream(w, r, func(out *stream) (time.Duration, error) {
		now, err := s.moments.now(r.Context())
		if err != nil || now == seen {
			return lookInterval, err
		}
		seen = now
		// Others may be waiting for this rendering when its own client goes.
		current, err := now.page(r.URL.RequestURI(), func() (rendering, error) {
			return s.renderLive(r.WithContext(context.WithoutCancel(r.Context())), read)
		})
		changed := maps.Clone(current.blocks)
		maps.DeleteFunc(changed, func(block, html string) bool {
			before, has := sent[block]
			return has && before == html
		})
		sent = current.blocks
		if len(changed) > 0 {
			send(out, "", changed)
		}
		return max(lookInterval, restFactor*current.took), err
	})
}

func (s *server) renderLive(r *http.Request, read pageFunc) (rendering, error) {
	began := time.Now()
	p, _ := s.read(r, read, true) // the page then shows the error
	blocks := map[string]string{}
	for _, block := range liveBlocks {
		var err error
		blocks[block], err = p.render(block)
		if err != nil {
			return rendering{}, err
		}
	}
	return rendering{blocks: blocks, took: time.Since(began)}, nil
}
