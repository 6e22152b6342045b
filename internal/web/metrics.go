package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/pkg/task"
)

// exposition is metrics in Prometheus's text format. Its own client would add
// 3 MiB to every daemon, whether or not anything scrapes it.
type exposition struct {
	strings.Builder
	family string
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (e *exposition) begin(kind, name, help string) *exposition {
	e.family = "openswarm_" + name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", e.family, help, kind)
	return e
}

func (e *exposition) gauge(name, help string) *exposition { return e.begin("gauge", name, help) }

// add takes the name of each label, followed by its value.
func (e *exposition) add(suffix string, value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+labelEscaper.Replace(pair[1])+`"`)
	}
	fmt.Fprintf(e, "%s %g\n", strings.TrimSuffix(e.family+suffix+"{"+strings.Join(pairs, ",")+"}", "{}"), value)
}

// metrics reads everything from the database at each scrape, so it also covers the work of other processes.
func (s *server) metrics(firstEvent int64) http.Handler {
	stages := &stageTimes{after: firstEvent, begun: map[string]time.Time{}, histograms: map[string]*histogram{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var out exposition
		if err := errors.Join(s.exposeStatus(r.Context(), &out), s.exposeSpend(r.Context(), &out),
			stages.expose(r.Context(), s.Control, &out)); err != nil {
			refuseFor(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = w.Write([]byte(out.String()))
	})
}

func (s *server) exposeStatus(ctx context.Context, out *exposition) error {
	status, statusErr := s.Control.Status(ctx)
	out.gauge("tasks", "Tasks by status.")
	for _, name := range control.Statuses() {
		out.add("", float64(status.Counts[name]), "status", string(name))
	}
	out.gauge("last_heartbeat_timestamp_seconds", "When the last heartbeat ended, or 0 before the first.").add("",
		float64(max(status.Auto.LastHeartbeat.Unix(), 0)))
	out.gauge("undelivered_effects", "Writes that wait for a service.").add("", float64(status.UndeliveredEffects))
	since, err := overview.For(s.Control).UndeliveredSince(ctx)
	var age float64
	if !since.IsZero() {
		age = time.Since(since).Seconds()
	}
	out.gauge("oldest_undelivered_effect_age_seconds", "How long the oldest of them has waited, or 0.").add("", age)
	return errors.Join(statusErr, err)
}

func (s *server) exposeSpend(ctx context.Context, out *exposition) error {
	limits, limitsErr := s.Control.Limits(ctx)
	out.gauge("limit", "Each limit, by its config key. An overall one has no project.")
	for _, limit := range limits.Limits {
		out.add("", limit.Limit, "limit", limit.Name, "project", limit.Project)
	}
	out.gauge("limit_used", "How much of each limit is used.")
	for _, limit := range limits.Limits {
		out.add("", limit.Used, "limit", limit.Name, "project", limit.Project)
	}
	cost, costErr := spend.For(s.Control).Cost(ctx, "24h", "project")
	out.gauge("spend_usd", "What agents have cost in the last 24 hours.")
	for _, row := range cost.Rows {
		out.add("", row.CostUSD, "project", row.Name)
	}
	return errors.Join(limitsErr, costErr)
}

var stageBuckets = [...]float64{1, 5, 15, 60, 180, 600, 1800, 3600, math.Inf(1)}

type histogram struct {
	// within counts the stages that took at most each of stageBuckets.
	within  [len(stageBuckets)]float64
	seconds float64
}

// stageTimes measures stages by their events.
type stageTimes struct {
	mu    sync.Mutex
	after int64
	// begun has the start of each task's stage in progress.
	begun      map[string]time.Time
	histograms map[string]*histogram
}

func (t *stageTimes) expose(ctx context.Context, service *control.Service, out *exposition) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	events, err := overview.For(service).NextEvents(ctx, t.after)
	for ; len(events) > 0; events, err = overview.For(service).NextEvents(ctx, t.after) {
		for _, event := range events {
			t.observe(event)
		}
	}
	out.begin("histogram", "stage_duration_seconds", "How long the stages took that ran since this process started.")
	for _, stage := range slices.Sorted(maps.Keys(t.histograms)) {
		h := t.histograms[stage]
		for i, bound := range stageBuckets {
			out.add("_bucket", h.within[i], "stage", stage, "le", fmt.Sprint(bound))
		}
		out.add("_sum", h.seconds, "stage", stage)
		out.add("_count", h.within[len(h.within)-1], "stage", stage)
	}
	return err
}

func (t *stageTimes) observe(event task.Event) {
	t.after = event.ID
	switch began := t.begun[event.TaskID]; {
	case event.Kind == task.EventStageStarted:
		t.begun[event.TaskID] = event.Time
	case control.Settles(event):
		delete(t.begun, event.TaskID)
	case event.Kind == task.EventStageFinished && !began.IsZero():
		h, seconds := cmp.Or(t.histograms[event.Stage], &histogram{}), event.Time.Sub(began).Seconds()
		t.histograms[event.Stage], h.seconds = h, h.seconds+seconds
		for i, bound := range stageBuckets {
			if seconds <= bound {
				h.within[i]++
			}
		}
	}
}
