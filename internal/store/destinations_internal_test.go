package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/store/migrations"
	"github.com/openswarm/openswarm/pkg/task"
)

func openScratch(t *testing.T) *Store {
	t.Helper()
	db, err := Open(t.Context(), t.TempDir(), Options{URL: fakedatabase.URL(t)})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestSettingsWithAFlagForEachDestinationAreMigrated(t *testing.T) {
	t.Parallel()
	migration, err := migrations.Files.ReadFile("00017_destinations.sql")
	check(t, err)
	_, update, _ := strings.Cut(string(migration), "UPDATE")
	db := openScratch(t)
	for stored, want := range map[string]string{
		`"discord":false`:                                                    "[] [] desktop",
		`"discord":true,"notify":"discord"`:                                  "[discord] [discord] discord",
		`"discord":false,"webhook":true,"notify":"openclaw"`:                 "[webhook] [] openclaw",
		`"discord":true,"slack":true,"webhook":true`:                         "[discord slack webhook] [discord] desktop",
		`"discord":false,"projects":[{"name":"\"slack\":true","path":"/a"}]`: "[] [] desktop",
	} {
		check(t, db.Update(t.Context(), func(tx *Tx) error {
			check(t, tx.Exec(t.Context(), `DELETE FROM settings WHERE name = 'auto'`))
			check(t, tx.Exec(t.Context(), `INSERT INTO settings (name, value) VALUES ('auto', $1)`,
				`{"configured":{"maxTasks":7,`+stored+`},"paused":true}`))
			return tx.Exec(t.Context(), "UPDATE"+update)
		}))
		settings, err := db.Settings(t.Context())
		check(t, err)
		c := settings.Configured
		got := fmt.Sprintf("%s %s %s", c.Reports, c.Chats, c.Notify)
		if got != want || c.MaxTasks != 7 || !settings.Paused {
			t.Errorf("%s: got %s in %+v, want %s and the rest kept", stored, got, settings, want)
		}
	}
}

func TestUnsettledEffectsAreFoundByTheirIndex(t *testing.T) {
	t.Parallel()
	db, err := Open(t.Context(), t.TempDir(), Options{})
	check(t, err)
	defer db.Close()
	detail := func(detail *string) []any { return []any{new(int), new(int), new(int), detail} }
	for _, query := range []string{
		`UPDATE effects SET due_at = 0 WHERE due_at <> 0 AND ` + unsettled,
		`SELECT count(*) FROM effects WHERE ` + unsettled,
		`SELECT min(event_id) FROM effects WHERE ` + unsettled,
		`SELECT id FROM events WHERE task_id NOT IN (SELECT task_id FROM effects WHERE ` + unsettled + `)`,
	} {
		plan, err := All(t.Context(), db.Queries, detail, `EXPLAIN QUERY PLAN `+query)
		if err != nil || !strings.Contains(fmt.Sprint(plan), "INDEX effects_unsettled") {
			t.Errorf("%s: the plan is %q (%v)", query, plan, err)
		}
	}
}

func TestPruningKeepsTheCommentsAtAnyTracker(t *testing.T) {
	t.Parallel()
	ctx, db, longAgo := t.Context(), openScratch(t), time.Now().Add(-time.Hour)
	effects := map[string]Effect{
		"comment": {Destination: "toy", Action: Post},
		"move":    {Destination: "toy", Action: MoveToDone},
		"report":  {Destination: "chat", Action: Post},
	}
	check(t, db.Update(ctx, func(tx *Tx) error {
		ended := Task{Task: task.Task{Source: "toy", Status: task.Succeeded, UpdatedAt: longAgo}}
		check(t, tx.CreateTask(ctx, &ended))
		addEvent := func() int64 {
			event := task.Event{TaskID: ended.ID, Kind: task.EventStarted, Time: longAgo}
			check(t, tx.AddEvent(ctx, &event))
			return event.ID
		}
		for uuid, effect := range effects {
			effect.EventID, effect.TaskID, effect.UUID, effect.SettledAt = addEvent(), ended.ID, uuid, longAgo
			check(t, tx.AddEffect(ctx, effect))
		}
		addEvent() // a task's last event is always kept
		_, err := tx.PruneEvents(ctx, 0, time.Now())
		return err
	}))
	for uuid := range effects {
		if kept, err := db.IsEffect(ctx, uuid); err != nil || kept != (uuid == "comment") {
			t.Errorf("the %s: kept is %t (%v)", uuid, kept, err)
		}
	}
}
