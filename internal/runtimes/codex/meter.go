package codex

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	meterInterval = 100 * time.Millisecond
	// rolloutPattern matches the files in which Codex records its threads, by date.
	rolloutPattern = sessionsFolder + "/*/*/*/rollout-*.jsonl"
)

// meter follows Codex's own record of the call. Its output names no model, and counts
// tokens only at the end of a turn that succeeds, which no budget could stop.
type meter struct {
	stateDir string
	onUsage  func(agent.Result)
	rollouts map[string]*rollout

	model string
	usage agent.Usage
}

// rollout is how far one file has been read.
type rollout struct {
	offset int64
	lines  harness.Lines
}

// newMeter skips what earlier calls have recorded.
func newMeter(stateDir string, req agent.Request) *meter {
	m := &meter{stateDir: stateDir, onUsage: req.OnUsage, model: req.Model, rollouts: map[string]*rollout{}}
	m.eachRollout(func(file *os.File, r *rollout) { r.offset, _ = file.Seek(0, io.SeekEnd) })
	return m
}

// catchUp reads what has been recorded since the last time. What it cannot read now, it tries then.
func (m *meter) catchUp() {
	before := m.usage
	m.eachRollout(func(file *os.File, r *rollout) {
		const most = 64 << 20 // so that no file can hold up the end of a call
		read, _ := io.Copy(&r.lines, io.NewSectionReader(file, r.offset, most))
		r.offset += read
	})
	if m.usage != before && m.onUsage != nil {
		m.onUsage(agent.Result{Model: m.model, Usage: m.usage})
	}
}

func (m *meter) eachRollout(visit func(*os.File, *rollout)) {
	root, err := os.OpenRoot(m.stateDir)
	if err != nil {
		return
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), rolloutPattern) // the pattern is well formed
	for _, name := range names {
		file, err := harness.OpenInside(m.stateDir, name)
		if err != nil {
			continue
		}
		if m.rollouts[name] == nil {
			m.rollouts[name] = &rollout{lines: harness.Lines{Each: m.read}}
		}
		visit(file, m.rollouts[name])
		_ = file.Close() // it was only read
	}
}

func (m *meter) read(line []byte) {
	record := harness.Decode[struct {
		Type    string `json:"type"`
		Payload struct {
			Model string      `json:"model"`
			Usage tokenCounts `json:"usage"`
		} `json:"payload"`
	}](line)
	switch record.Type {
	case "turn_context":
		m.model = cmp.Or(record.Payload.Model, m.model)
	case "token_usage_record":
		m.usage = m.usage.Plus(record.Payload.Usage.since(tokenCounts{}))
	}
}
