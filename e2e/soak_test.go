//go:build soak && linux

package e2e_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

var (
	soakTasks = flag.Int("soak.tasks", 1000, "how many tasks a soak orders")
	soakSeed  = flag.Uint64("soak.seed", 1, "the seed of a soak's tasks and faults")
)

const (
	tasksPerRound = 20

	// These are the limits that a soak holds OpenSwarm to.
	slotsInAll, slotsOnEach = 6, 4
	startsInCapped          = 2
	centsPerTask            = 50
	centsPerDay             = 400
)

// soak is an installation under abuse. docs/reliability.md has the method.
type soak struct {
	*world
	random   *rand.Rand
	machines []*machine
	hub      *fakegithub.Repository
	ledger   *ledger
	orders   []*order
	// undealt is what [soak.dealShortcut] returns next.
	undealt []string
	// struck counts the faults by name.
	struck map[string]int
}

type machine struct {
	name string
	disk disk
	// daemon is nil while it is down.
	daemon *process
	// cable is nil on SQLite.
	cable *fakedatabase.Cable
}

func TestSoakOnSQLite(t *testing.T) {
	t.Parallel()
	newSoak(newWorld(t).onSQLite(), "a").run()
}

func TestSoakOnThreeNodes(t *testing.T) {
	t.Parallel()
	newSoak(newWorld(t).asCluster(""), "a", "b", "c").run()
}

func newSoak(w *world, machines ...string) *soak {
	w.repo.Commit(soakProject())
	w.withAllServices()
	s := &soak{world: w, random: rand.New(rand.NewPCG(*soakSeed, 0)), hub: w.github.Repository("acme/app"), struck: map[string]int{}}
	s.hub.SetPermission("maintainer", "write")
	s.ledger = newLedger(w, min(slotsInAll, slotsOnEach*len(machines)))
	s.configure()
	for _, name := range machines {
		m := &machine{name: name, disk: w.mountDisk(name)}
		if w.database != "" {
			m.cable = fakedatabase.NewCable(w.t, w.database)
		}
		s.machines = append(s.machines, m)
	}
	return s
}

func (s *soak) configure() {
	address := func(name string) string {
		return "file://" + fakerepo.NewIn(s.t, s.dir.Dir+"/"+name, soakProject()).Dir
	}
	s.set("projects", fmt.Sprintf(`[
		{<<: &checked {setup: ~/setup.sh, test: ~/test.sh, teardown: ~/teardown.sh, proof: off},
			name: app, url: %q, linearProject: App, pullRequest: {maxOpen: 100000}},
		{<<: *checked, name: plain, url: %q},
		{<<: *checked, name: capped, url: %q, rateLimit: {maxTasksPerProject: %d}},
		{<<: *checked, name: metered, url: %q, budget: {perTaskUsd: %g, dailyUsd: %g}, roles: {worker: {adapter: claude}}}]`,
		s.hub.CloneURL, address("plain"), address("capped"), startsInCapped, address("metered"), centsPerTask/100.0, centsPerDay/100.0))
	s.set("node", fmt.Sprintf(`{name: "${MACHINE}", maxConcurrentTasks: %d}`, slotsOnEach))
	s.auto(fmt.Sprintf(`%s, maxConcurrentTasks: %d, maxAttempts: 9, maxIterations: 9, schedule: "@every 2s", backoff: {initial: 300ms, max: 1s}`, noWindows, slotsInAll))
	s.set("sandbox", "{mode: required, write: ~/"+exchangeName+"}")
	s.set("worker", "{silenceTimeoutMs: 3000}")
	s.set("decomposition", "{enabled: true}")
	s.set("prProcessor", `{enabled: true, schedule: "@every 3s"}`)
	s.set("operations", "{notify: discord}")
	s.set("pricing", "{spender: {input: 100, output: 0}}")
	s.dir.Write(soakPrograms())
}

func (s *soak) run() {
	began := time.Now()
	s.loseReplies()
	s.revive()
	s.defineWith("agents: [{id: builder}, {id: finisher}, {id: verifier}]", soakWorkflow)
	rounds := max(*soakTasks/tasksPerRound, 2)
	// The daemons of the last rounds are not killed, so that what they leak adds up.
	firstSpared := rounds - max(rounds/4, 1)
	var before []footprint
	for round := range rounds {
		if round == firstSpared {
			s.awaitOrders(0)
			before = s.footprints()
		}
		for len(s.orders) < *soakTasks*(round+1)/rounds {
			s.place()
		}
		s.suffer(s.pickFaults(round == 0, round < firstSpared))
		s.awaitOrders(tasksPerRound / 2)
		if s.t.Failed() {
			s.t.FailNow()
		}
	}
	s.awaitOrders(0)
	s.expectNoLeak(before)
	s.audit()
	for _, m := range s.machines {
		equal(s.world, "the exit status of "+m.name, m.daemon.signal(syscall.SIGTERM), 0)
	}

	var faults []string
	for _, name := range slices.Sorted(maps.Keys(s.struck)) {
		faults = append(faults, fmt.Sprint(name, " ", s.struck[name]))
	}
	s.t.Logf("seed %d: %d orders and %d tasks in %s\n%s\nfaults: %s", *soakSeed, len(s.orders), len(s.tasks()),
		time.Since(began).Round(time.Second), s.ledger, strings.Join(faults, ", "))
}

// boot starts a machine's daemon if that is down. It may refuse while a fault lasts.
func (s *soak) boot(m *machine) {
	if m.daemon != nil {
		return
	}
	var variables []string
	if m.cable != nil {
		variables = append(variables, "DATABASE="+m.cable.URL)
	}
	if started := s.on(m.name, variables...).start(); strings.Contains(started.output.String(), "OpenSwarm is running") {
		m.daemon = started
	}
	s.on("a")
}

// revive is for when no fault lasts.
func (s *soak) revive() {
	for _, m := range s.machines {
		if s.boot(m); m.daemon == nil || m.daemon.hasExited() {
			s.t.Fatalf("the daemon on %s does not start, or has exited by itself", m.name)
		}
	}
}
