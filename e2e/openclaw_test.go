//go:build agents

package e2e_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

var (
	_            = registerAgent(realOpenClaw)
	realOpenClaw = realAgent{
		adapter: "openclaw", model: "openai/own-model", keyVariable: "OPENAI_API_KEY", namesReset: true,
		connect: func(w *world, url string) {
			w.dir.Write(files{".openclaw/openclaw.json": "{models: {providers: {openai: {baseUrl: '" + url +
				"/v1', api: 'openai-completions', models: [{id: 'own-model', name: 'Own', input: ['text', 'image']}]}}}}"})
		},
		underLandlock: func(w *world) { w.set("sandbox", "{mode: required, write: ["+openClawLocks+"]}") },
	}
	openClawLocks = fmt.Sprint("/tmp/openclaw-state-locks-", os.Getuid())
)

func TestRealOpenClawNamesWhatLandlockMustOpen(t *testing.T) {
	w := newSandboxedWorld(t)
	w.cast(realOpenClaw, w.inTwoIterations, "worker", "reviewer")
	w.breakBubblewrap()
	paused := w.awaitPause(realOpenClaw, task.ReasonMissingAgent)
	t.Log(paused.Text)
	w.contains(paused.Text, "sandbox.write", openClawLocks)
}
