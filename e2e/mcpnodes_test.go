package e2e_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// inDatabase makes a change that no command can, and wakes the nodes.
func (w *world) inDatabase(change func(*store.Tx) error) {
	w.t.Helper()
	db, err := store.Open(w.t.Context(), w.dir.Dir+"/.openswarm", store.Options{URL: w.database})
	w.check(err)
	defer db.Close()
	w.check(db.Update(w.t.Context(), change))
	presence.In(w.dir.Dir + "/.openswarm").Ring("")
}

// makeOverdue is as if no node had run for a year.
func (w *world) makeOverdue(schedule string) {
	w.t.Helper()
	w.inDatabase(func(tx *store.Tx) error {
		s, err := tx.Schedule(w.t.Context(), schedule)
		if s.NextAt = time.Now().AddDate(-1, 0, 0); err != nil {
			return err
		}
		return tx.SaveSchedule(w.t.Context(), s)
	})
}

// driverOf returns which of the nodes has started the script.
func (w *world) driverOf(h hold, nodes []*process) *process {
	w.t.Helper()
	for pid := h.pid(); pid != "0"; {
		if i := slices.IndexFunc(nodes, func(p *process) bool { return fmt.Sprint(p.cmd.Process.Pid) == pid }); i >= 0 {
			return nodes[i]
		}
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		w.check(err)
		pid = strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))[2]
	}
	w.t.Fatal("no node has started it")
	return nil
}

// aYearly is a cron expression that does not fire by itself during a test.
func aYearly() string { return fmt.Sprintf("0 0 1 %d *", time.Now().AddDate(0, 6, 0).Month()) }

func TestThreeServersAndADaemonDoEachThingOnceWhicheverIsKilled(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `if grep -q Slow OPERATION.md; then swat swat_notify '{"message": "Begun."}'; hold slow; fi; echo "$id" >>~/finished; ` + completes})
	w.auto("rateLimit: {maxTasks: 50}")
	daemon, watcher := w.start(), w.connect("--mcp-only")
	clients := []*client{w.connect(), w.connect(), w.connect()}
	nodes := []*process{daemon, clients[0].process, clients[1].process, clients[2].process}
	schedule := decode[squad.Schedule](w, clients[0].call("swat_schedule_create", arguments{"brief": "Yearly", "cron": aYearly(), "squad": "research"})).ID
	expected := 0
	round := func() {
		for _, c := range clients {
			if !c.hasExited() {
				c.dispatch("Quick", "research")
				expected++
			}
		}
		w.makeOverdue(schedule)
		expected++
		w.waitFor("the round to end", func() bool { return watcher.operations(nil).Counts[squad.Completed] >= expected })
		w.settle()
	}

	slow := clients[0].dispatch("Slow", "research")
	running := w.held("slow")
	equal(w, "the daemon does the work", w.driverOf(running, nodes), daemon)
	for range 3 {
		round()
		w.driverOf(running, nodes).signal(syscall.SIGKILL)
		running.expectDead()
		running = w.held("slow")
	}
	round()
	running.release()
	watcher.await(slow, squad.Completed)

	finished := strings.Fields(w.dir.Read("finished"))
	slices.Sort(finished)
	equal(w, "the operations", len(watcher.operations(nil).Operations), expected+1)
	equal(w, "the agents that finished", len(finished), expected+1)
	equal(w, "the operations that they finished", len(slices.Compact(finished)), expected+1)
	equal(w, "the notifications", len(w.desktop(expected+1)), expected+1)
	equal(w, "the attempts that it cost", w.show(slow).Attempts, 0)
}

func TestUnfinishedWorkStaysForTheNextNode(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `if first try; then echo Half >notes.md; hold working; fi; cat notes.md >report.html; claim completed`})
	c := w.connect()
	id := c.dispatch("Find it", "")
	working := w.held("working")
	equal(w, "the server's exit", c.leave(), 0)
	working.expectDead()
	equal(w, "the operation", w.show(id).Code, task.ReasonInterrupted)

	daemon := w.spawn("openswarmd")
	w.await(id, task.Succeeded, "")
	equal(w, "the report", w.cli("squad", "report", id), "Half")
	w.expectCalls("classifier1 operator1 operator1")

	// A server takes over from a daemon that is stopped, too.
	c = w.connect()
	equal(w, "the daemon's exit", daemon.signal(syscall.SIGTERM), 0)
	w.squadScript(squadScript{})
	c.await(c.dispatch("Again", "research"), squad.Completed)
}

func TestASchedulesOperationsDoNotPileUp(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `if first try; then hold working; fi; ` + completes})
	w.set("projects", fmt.Sprintf("[{path: %q, workflow: bug-fix}]", w.repo.Dir)) // which no operation follows
	c := w.connect()
	friday13 := decode[squad.Schedule](w, c.call("swat_intake_create", arguments{"brief": "Beware", "cron": "30 9 13 * 5", "timezone": "Asia/Tokyo"}))
	next := friday13.NextRun
	equal(w, "the next run", fmt.Sprint(friday13.Type, next.Day(), next.Weekday(), next.Format(" 15:04 MST")), "recurring13 Friday 00:30 UTC")
	equal(w, "the deletion", c.call("swat_intake_delete", arguments{"id": friday13.ID}), "intake entry "+friday13.ID+" deleted")

	made := decode[squad.Schedule](w, c.call("swat_schedule_create", arguments{"brief": "Watch", "details": "Closely.", "cron": aYearly(), "immediate": true}))
	equal(w, "the schedule", fmt.Sprint(len(made.ID), made.Timezone, made.Enabled, made.LastRun.IsZero()), "8UTCtrue false")
	working := w.held("working")
	w.makeOverdue(made.ID)
	w.waitFor("the firing to be skipped", func() bool {
		return decode[[]squad.Schedule](w, c.call("swat_schedules", nil))[0].NextRun.Equal(made.NextRun)
	})
	first := c.operations(nil).Operations
	equal(w, "the operations", fmt.Sprint(len(first), first[0].Source, first[0].Details), "1schedule/"+made.ID+"Closely.")
	working.release()
	c.await(first[0].ID, squad.Completed)
	c.leave()

	w.makeOverdue(made.ID)
	c = w.connect()
	w.waitFor("the catch-up", func() bool { return c.operations(nil).Counts[squad.Completed] == 2 })
	w.contains(c.call("swat_intake_list", nil), made.ID, `"type": "recurring"`)
	w.contains(w.cli("schedule", "list"), made.ID, "Watch")
	equal(w, "the deletion", c.call("swat_schedule_delete", arguments{"id": made.ID}), "schedule "+made.ID+" deleted")
	equal(w, "the operations in all", len(c.operations(nil).Operations), 2)
}
