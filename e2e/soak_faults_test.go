//go:build soak && linux

package e2e_test

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	// A fault strikes within strikeWithin of a round's start.
	strikeWithin = 2 * time.Second
	brief        = 2 * time.Second
	// pastTakeover is long enough for the other nodes to take one for dead.
	pastTakeover = store.DeadAfter + 2*time.Second
	// One write in lostOneIn loses its request, and one its reply.
	lostOneIn = 25
)

// reach is whose stages a fault may cut short.
type reach int

const (
	nobody reach = iota
	itsMachine
	everyMachine
)

type fault struct {
	name  string
	lasts time.Duration
	reach reach
	// kills marks a fault that ends a daemon.
	kills bool
	// set begins or ends it.
	set func(m *machine, on bool)
}

// faults lists the plain kill first.
func (s *soak) faults() []fault {
	service := func(name string, set func(on bool)) fault {
		return fault{name: name, lasts: brief, set: func(_ *machine, on bool) { set(on) }}
	}
	limit := func(name string, begin func()) fault { // it lifts by itself
		return service(name, func(on bool) {
			if on {
				begin()
			}
		})
	}
	faults := []fault{
		{name: "kill -9", lasts: brief / 10, reach: itsMachine, kills: true, set: s.setKilled},
		{name: "full disk", lasts: brief, reach: itsMachine, set: func(m *machine, on bool) { m.disk.setFull(on) }},
		service("Linear down", s.linear.SetDown), service("Discord down", s.discord.SetDown),
		service("GitHub's API down", s.github.SetAPIDown), service("git down", s.github.SetGitDown),
		limit("Linear 429", func() { s.linear.RateLimit(time.Now().Add(brief)) }),
		limit("Discord 429", func() { s.discord.RateLimitFor(brief) }),
		service("GitHub 429", func(on bool) {
			s.github.SetRateLimit(map[bool]*fakegithub.RateLimit{true: {Status: http.StatusTooManyRequests, RetryAfter: time.Second}}[on])
		}),
	}
	if s.database == "" {
		return faults
	}
	var plug func()
	return append(faults,
		fault{name: "dead node", lasts: pastTakeover, reach: itsMachine, kills: true, set: s.setKilled},
		fault{name: "frozen node", lasts: pastTakeover, reach: itsMachine, set: func(m *machine, on bool) {
			if m.daemon != nil {
				s.check(m.daemon.cmd.Process.Signal(map[bool]syscall.Signal{true: syscall.SIGSTOP, false: syscall.SIGCONT}[on]))
			}
		}},
		fault{name: "node cut off", lasts: pastTakeover, reach: itsMachine, set: func(m *machine, on bool) {
			if on {
				plug = m.cable.Pull()
			} else {
				plug()
			}
		}},
		fault{name: "database crash", lasts: brief, reach: everyMachine, set: func(_ *machine, on bool) {
			if on {
				fakedatabase.Restart(s.t)
			}
		}})
}

// pickFaults returns the faults for a round: all of them, or else three. With mayKill, the first is the plain kill.
func (s *soak) pickFaults(all, mayKill bool) []fault {
	faults := s.faults()
	if all {
		return faults
	}
	others := faults[1:]
	s.random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	return slices.DeleteFunc(faults, func(f fault) bool { return f.kills && !mayKill })[:3]
}

// suffer lets each fault strike a random machine at a random time, and returns when all are over.
func (s *soak) suffer(faults []fault) {
	type turn struct {
		fault
		machine *machine
		at      time.Duration
		on      bool
	}
	var turns []turn
	for _, f := range faults {
		m, at := s.machines[s.random.IntN(len(s.machines))], time.Duration(s.random.Int64N(int64(strikeWithin)))
		turns = append(turns, turn{f, m, at, true}, turn{f, m, at + f.lasts, false})
		s.struck[f.name]++
	}
	slices.SortFunc(turns, func(a, b turn) int { return int(a.at - b.at) })

	var last time.Duration
	for _, t := range turns {
		time.Sleep(t.at - last)
		last = t.at
		for _, m := range s.machines {
			if t.on && (t.reach == everyMachine || (t.reach == itsMachine && m == t.machine)) {
				s.ledger.tell(m.name, "struck")
			}
		}
		t.set(t.machine, t.on)
	}
	s.revive()
	for _, m := range s.machines {
		s.ledger.tell(m.name, "mended")
	}
	s.github.RenewRateLimit() // a soak does the work of many hours
}

func (s *soak) setKilled(m *machine, on bool) {
	if !on {
		s.boot(m)
	} else if m.daemon != nil {
		equal(s.world, "the exit status of a daemon that is killed", m.daemon.signal(syscall.SIGKILL), -1)
		m.daemon = nil
	}
}

// loseReplies has each service hang up on some writes, before or after it has applied them.
func (s *soak) loseReplies() {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(*soakSeed, 1))
	loses := func(applied bool) bool {
		mu.Lock()
		defer mu.Unlock()
		lost := random.IntN(lostOneIn) == 0
		if lost && applied {
			s.ledger.lostReplies.Add(1)
		}
		return lost
	}
	s.linear.OnMutation(func(write fakelinear.Mutation) fakelinear.Verdict {
		return map[bool]fakelinear.Verdict{true: fakelinear.Drop}[loses(write.Applied)]
	})
	s.discord.OnPost(func(write fakechat.Post) fakechat.Fate {
		return map[bool]fakechat.Fate{true: fakechat.HangUp}[loses(write.Applied)]
	})
	s.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		return map[bool]fakegithub.Action{true: fakegithub.Drop}[loses(write.Applied)]
	})
}
