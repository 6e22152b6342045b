package web

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

// metrics reads everything from the database at each scrape, so it also covers the work of other processes.
func (s *server) metrics(firstEvent int64) http.Handler {
	stages := newStageTimes(firstEvent)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(stages.histogram)
		if err := errors.Join(stages.catchUp(r.Context(), s.Control), s.gather(r.Context(), registry)); err != nil {
			refuse(w, r, statusOf(err), err.Error())
			return
		}
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	})
}

func (s *server) gather(ctx context.Context, registry *prometheus.Registry) error {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "openswarm", Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}
	status, statusErr := s.Control.Status(ctx)
	tasks := gauge("tasks", "Tasks by status.", "status")
	for _, name := range control.Statuses() {
		tasks.WithLabelValues(string(name)).Set(float64(status.Counts[name]))
	}
	heartbeat := gauge("last_heartbeat_timestamp_seconds", "When the last heartbeat ended, or 0 before the first.").WithLabelValues()
	if last := status.Auto.LastHeartbeat; !last.IsZero() {
		heartbeat.Set(float64(last.Unix()))
	}
	gauge("undelivered_effects", "Writes that wait for a service.").WithLabelValues().Set(float64(status.UndeliveredEffects))
	since, effectsErr := s.Control.UndeliveredSince(ctx)
	age := gauge("oldest_undelivered_effect_age_seconds", "How long the oldest of them has waited, or 0.").WithLabelValues()
	if !since.IsZero() {
		age.Set(time.Since(since).Seconds())
	}

	limits, limitsErr := s.Control.Limits(ctx)
	bounds := gauge("limit", "Each limit, by its config key. An overall one has no project.", "limit", "project")
	used := gauge("limit_used", "How much of each limit is used.", "limit", "project")
	for _, limit := range limits.Limits {
		bounds.WithLabelValues(limit.Name, limit.Project).Set(limit.Limit)
		used.WithLabelValues(limit.Name, limit.Project).Set(limit.Used)
	}

	cost, costErr := s.Control.Cost(ctx, "24h", "project")
	spend, tokens := gauge("spend_usd", "What agents have cost in the last 24 hours.", "project"), gauge("tokens", "The tokens, in and out, of the last 24 hours.", "project")
	for _, row := range cost.Rows {
		spend.WithLabelValues(row.Name).Set(row.CostUSD)
		tokens.WithLabelValues(row.Name).Set(float64(row.Tokens()))
	}
	return errors.Join(statusErr, effectsErr, limitsErr, costErr)
}

// stageTimes measures stages by their events.
type stageTimes struct {
	histogram *prometheus.HistogramVec

	mu    sync.Mutex
	after int64
	// begun has the start of each task's stage in progress.
	begun map[string]time.Time
}

func newStageTimes(after int64) *stageTimes {
	return &stageTimes{after: after, begun: map[string]time.Time{}, histogram: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Namespace: "openswarm", Name: "stage_duration_seconds", Help: "How long the stages took that ran since this process started.",
		Buckets: []float64{1, 5, 15, 60, 180, 600, 1800, 3600},
	}, []string{"stage"})}
}

func (t *stageTimes) catchUp(ctx context.Context, service *control.Service) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		events, err := service.NextEvents(ctx, t.after)
		if len(events) == 0 {
			return err
		}
		for _, event := range events {
			switch t.after = event.ID; {
			case event.Kind == task.EventStageStarted:
				t.begun[event.TaskID] = event.Time
			case event.Kind == task.EventStageFinished && !t.begun[event.TaskID].IsZero():
				t.histogram.WithLabelValues(event.Stage).Observe(event.Time.Sub(t.begun[event.TaskID]).Seconds())
			case control.Settles(event):
				delete(t.begun, event.TaskID)
			}
		}
	}
}
