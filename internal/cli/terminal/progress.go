package terminal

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

// Progress shows one task's events as they come. On a terminal the current stage
// is a live line; in a pipe each event is a plain line.
type Progress struct {
	screen *Screen
	done   chan struct{}
	ticker sync.WaitGroup

	mu sync.Mutex
	// current is the start of the stage in progress, if there is one.
	current *task.Event
}

// NewProgress returns a display of a task's progress on out. The caller must close it.
func NewProgress(out *Screen) *Progress {
	p := &Progress{screen: out, done: make(chan struct{})}
	if out.Terminal {
		p.ticker.Go(p.animate)
	}
	return p
}

func (p *Progress) animate() {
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
			p.screen.Paint(Cyan, string(spinner[frame%len(spinner)]))
			p.screen.Printf(" %-11s %5.1fs", p.current.Stage, time.Since(p.current.Time).Seconds())
		}
		p.mu.Unlock()
	}
}

// Close ends the display, and clears its live line.
func (p *Progress) Close() {
	close(p.done)
	p.ticker.Wait()
	if p.screen.Terminal {
		p.screen.control(eraseLine)
	}
}

// Show adds an event to the display.
func (p *Progress) Show(event task.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.screen.Terminal {
		p.screen.control(eraseLine)
	}
	switch {
	case event.Kind == task.EventStageStarted:
		p.current = &event
		if !p.screen.Terminal {
			p.screen.Printf("%s: started\n", event.Stage)
		}
	case event.Kind == task.EventStageFinished:
		p.showStageEnd(event)
	case event.Kind == task.EventCreated:
		p.screen.Paint(Bold, "Task "+event.TaskID+"\n")
	case event.Kind == task.EventStarted: // the prepare stage has said the same
	case control.Settles(event):
		p.current = nil
		outcome := map[bool]Colour{true: Green, false: Red}[event.Kind == task.EventSucceeded]
		p.screen.Paint(outcome, fmt.Sprintf("\n%s %s\n", event.TaskID, EventWords(event.Kind)))
		p.screen.Printf("%s", Indent(event.Advised(), "  "))
	default:
		p.screen.Paint(Yellow, Indent(EventWords(event.Kind)+": "+event.Advised(), "    "))
	}
}

func (p *Progress) showStageEnd(event task.Event) {
	var took time.Duration
	if p.current != nil {
		took = event.Time.Sub(p.current.Time)
	}
	p.current = nil
	if !p.screen.Terminal {
		p.screen.Printf("%s: %s (%.1fs)\n", event.Stage, event.Text, took.Seconds())
		return
	}
	p.screen.Paint(Bold, fmt.Sprintf("• %-11s", event.Stage))
	p.screen.Paint(Dim, fmt.Sprintf(" %5.1fs", took.Seconds()))
	p.screen.Printf("  %s\n", event.Text)
}

// EventWords returns the kind of an event as people read it.
func EventWords(kind task.EventKind) string { return strings.ReplaceAll(string(kind), "_", " ") }
