package e2e_test

import (
	"os"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/squad"
)

// BenchmarkMCP measures how soon a server with a new data directory answers, and
// the time from a client's call to swat_dispatch until the agent's program runs.
func BenchmarkMCP(b *testing.B) {
	for _, mode := range []string{"off", "required"} {
		b.Run("sandbox "+mode, func(b *testing.B) {
			w := newSquadWorld(b, squadScript{})
			w.dir.Write(files{"tools/agent.sh": "#!/bin/sh\n" + squadHelpers + "now=$(date +%s.%N); claim completed; echo $now >report.html\n"})
			w.set("adapters", "{command: {argv: [~/tools/agent.sh]}}")
			w.set("sandbox", "{mode: "+mode+"}")
			w.env = append(w.env, "PATH="+w.dir.Dir+"/bin:"+os.Getenv("PATH"))
			var starts, dispatches []time.Duration
			for b.Loop() {
				w.on(squad.RandomID())
				var c *client
				starts = append(starts, timed(func() { c = w.connect() }))
				c.operations(nil)
				sent := time.Now()
				id := c.dispatch("Find it", "research")
				c.await(id, squad.Completed)
				dispatches = append(dispatches, time.UnixMicro(int64(1e6*w.number(w.cli("squad", "report", id)))).Sub(sent))
				c.leave()
			}
			report(b, "initialize", starts)
			report(b, "dispatch", dispatches)
		})
	}
}
