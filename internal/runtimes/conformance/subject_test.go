// Package conformance_test holds every runtime to one contract: on small sample
// streams, and under the build tag "agents" on the real programs. Each runtime
// registers itself in a file of its own.
package conformance_test

import (
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

// subject is what the suite must know of a runtime.
type subject struct {
	// adapter is also the name of the program.
	adapter string
	// model is the one that every request names.
	model string
	// keyVariable pays under `billing: api`.
	keyVariable string

	// What not every program can do. The suite checks the lack of each too, where it can.
	showsTools, streamsUsage, reportsCost, keepsSessions, namesReset bool

	samples samples

	// connect points the real program at a model server, as a user would: through
	// b.site.Env and files in b.home. The key is already set.
	connect func(b *bench, url string)
	// logIn, if set, gives the user in b.home a subscription, whose token is loginToken.
	logIn func(b *bench)
	// agentConfig returns the files with which a repository has the program run
	// the shell command hook, and start mcpServer, a program without arguments.
	// An empty result means that it reads no such files.
	agentConfig func(hook, mcpServer string) files
}

// samples are what the program prints in the situations that all have in common.
type samples struct {
	// success runs `go test` in the shell, replies "Done." and uses sampleUsage.
	success sample
	// reply is a success whose reply is text, which is already escaped for JSON.
	reply func(text string) sample
	// failures has at least a RateLimited, BadCredentials, Outage, UnknownModel and
	// FailedWork one, and a LostSession one where the program keeps sessions.
	failures map[string]failureSample
}

// sample is what a script does in place of the program.
type sample struct {
	stdout string
	// then is a shell command to run afterwards, with the program's arguments.
	then string
}

type failureSample struct {
	sample
	kind agent.FailureKind
	// words are part of the message.
	words string
	// reset is the failure's ResetAt.
	reset time.Time
}

const loginToken = "sk-ant-oat01-dummy-login"

var sampleUsage = agent.Usage{InputTokens: 300, CachedTokens: 100, OutputTokens: 60}

var subjects []subject

// register is for `var name = register(…)`.
func register(s subject) subject {
	subjects = append(subjects, s)
	return s
}

// forEach runs test as a subtest for each runtime.
func forEach(t *testing.T, test func(t *testing.T, s subject)) {
	t.Helper()
	for _, s := range subjects {
		t.Run(s.adapter, func(t *testing.T) { test(t, s) })
	}
}
