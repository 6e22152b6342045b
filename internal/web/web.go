// Package web is the face that speaks HTTP: the dashboard, the JSON API and the metrics.
package web

import (
	"context"
	"embed"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxBodyBytes leaves room for a task's text, however it is escaped.
	maxBodyBytes   = 8 * task.MaxTextBytes
	maxHeaderBytes = 64 << 10

	// A client that is slower than these is dropped. On a stream, writeTimeout is for each write.
	headerTimeout = 5 * time.Second
	readTimeout   = 30 * time.Second
	writeTimeout  = 30 * time.Second
	idleTimeout   = time.Minute
	// partingTime lets the reply to a request for a restart get out.
	partingTime = 250 * time.Millisecond

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed static templates entry.html openapi.yaml
var files embed.FS

// Options are the options of [Serve].
type Options struct {
	Control *control.Service
	Access  Access
	// Version changes with the database.
	Version func(context.Context) (int64, error)
	Logger  *zap.Logger
}

type server struct {
	Options
	moments  moments
	sizes    sizes
	diffs    lastDiff
	pastDays spend.PastDays
	// streams has a value for each that is open.
	streams chan struct{}
}

// Serve answers requests until ctx ends, and closes the listener.
func Serve(ctx context.Context, listener net.Listener, opts Options) error {
	s := &server{Options: opts, moments: moments{version: opts.Version}, streams: make(chan struct{}, maxStreams)}
	firstEvent, err := overview.For(opts.Control).LastEventID(ctx)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	httpServer := &http.Server{
		Handler: s.handler(firstEvent), ErrorLog: zap.NewStdLog(opts.Logger), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout,
		IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	served := make(chan error, 1)
	go func() { served <- httpServer.Serve(listener) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
	defer cancel()
	_ = httpServer.Shutdown(parting) // what has not ended by then is cut off
	return httpServer.Close()
}

func (s *server) handler(firstEvent int64) http.Handler {
	private := http.NewServeMux()
	private.Handle("GET "+metricsPath, s.metrics(firstEvent))
	s.addPages(private)
	s.addOperations(private)
	s.addForms(private)
	s.addAPI(private)

	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	all.Handle("GET "+loginPath, s.Access.fromOwnSite(http.HandlerFunc(s.Access.logIn)))
	// A browser loads these two without its session. They are the same for every installation.
	all.Handle("GET /static/", s.Access.fromOwnSite(http.FileServerFS(files)))
	all.Handle("GET /report-frame", s.Access.fromOwnSite(http.HandlerFunc(serveReportFrame)))
	all.Handle("/", s.Access.fromOwnSite(s.Access.authenticated(private)))
	return limitBodies(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		all.ServeHTTP(w, r)
	}))
}

// statusError is a failure whose HTTP status is known.
type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

func statusOf(err error) int {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known.status
	}
	if _, ok := errors.AsType[*control.InvalidError](err); ok {
		return http.StatusBadRequest
	}
	if _, ok := errors.AsType[*engine.RefusalError](err); ok {
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

// unreadable words a body that could not be read.
func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &statusError{
			http.StatusRequestEntityTooLarge, "the request is over the limit of 8 MiB; shorten its text",
		}
	}
	return &statusError{http.StatusBadRequest, "the request's body cannot be read: " + err.Error()}
}

// task returns the one that the path names.
func (s *server) task(r *http.Request) (task.Task, error) {
	t, err := s.Control.Task(r.Context(), r.PathValue("id"))
	return t, asNotFound(err)
}

// asNotFound is for the error of a look-up, whose only refusal is that there is no such thing.
func asNotFound(err error) error {
	if statusOf(err) == http.StatusConflict {
		return &statusError{http.StatusNotFound, err.Error()}
	}
	return err
}
