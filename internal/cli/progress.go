package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	frameInterval = 100 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// progress shows one task's events as they come. On a terminal the current stage
// is a live line; in a pipe each event is a plain line.
type progress struct {
	screen *screen
	done   chan struct{}
	ticker sync.WaitGroup

	mu sync.Mutex
	// current is the start of the stage in progress, if there is one.
	current *task.Event
}

func newProgress(out *screen) *progress {
	p := &progress{screen: out, done: make(chan struct{})}
	if out.terminal {
		p.ticker.Go(p.animate)
	}
	return p
}

func (p *progress) animate() {
	frames := time.NewTicker(frameInterval)
	defer frames.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-p.done:
			return
		case <-frames.C:
		}
		p.mu.Lock()
		if p.current != nil {
			p.screen.control(eraseLine)
			p.screen.paint(cyan, string(spinner[frame%len(spinner)]))
			p.screen.printf(" %-11s %5.1fs", p.current.Stage, time.Since(p.current.Time).Seconds())
		}
		p.mu.Unlock()
	}
}

func (p *progress) close() {
	close(p.done)
	p.ticker.Wait()
	if p.screen.terminal {
		p.screen.control(eraseLine)
	}
}

func (p *progress) show(event task.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.screen.terminal {
		p.screen.control(eraseLine)
	}
	switch {
	case event.Kind == task.EventStageStarted:
		p.current = &event
		if !p.screen.terminal {
			p.screen.printf("%s: started\n", event.Stage)
		}
	case event.Kind == task.EventStageFinished:
		p.showStageEnd(event)
	case event.Kind == task.EventCreated:
		p.screen.paint(bold, "Task "+event.TaskID+"\n")
	case event.Kind == task.EventStarted: // the prepare stage has said the same
	case control.Settles(event):
		p.current = nil
		outcome := map[bool]colour{true: green, false: red}[event.Kind == task.EventSucceeded]
		p.screen.paint(outcome, fmt.Sprintf("\n%s %s\n", event.TaskID, words(event.Kind)))
		p.screen.printf("%s", indent(event.Text, "  "))
	default:
		p.screen.paint(yellow, indent(words(event.Kind)+": "+event.Text, "    "))
	}
}

func (p *progress) showStageEnd(event task.Event) {
	var took time.Duration
	if p.current != nil {
		took = event.Time.Sub(p.current.Time)
	}
	p.current = nil
	if !p.screen.terminal {
		p.screen.printf("%s: %s (%.1fs)\n", event.Stage, event.Text, took.Seconds())
		return
	}
	p.screen.paint(bold, fmt.Sprintf("• %-11s", event.Stage))
	p.screen.paint(dim, fmt.Sprintf(" %5.1fs", took.Seconds()))
	p.screen.printf("  %s\n", event.Text)
}

func words(kind task.EventKind) string { return strings.ReplaceAll(string(kind), "_", " ") }
