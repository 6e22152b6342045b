package console

import (
	"slices"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/chat"
	"github.com/openswarm/openswarm/internal/chat/styled"
)

// display is a [screen.Screen] or [plain].
type display interface {
	Print(styled.Line)
	Note(styled.Line)
	Stream(label styled.Span, piece string)
	EndStream()
	SetStatus([]styled.Line)
	Clear()
}

// view shows a conversation's events. It is safe for concurrent use.
type view struct {
	display display
	palette palette
	verbose bool

	mu sync.Mutex
	// working has each agent that has been asked in this turn, in that order.
	working []*activity
	// last has the state that each agent was left in by earlier turns.
	last map[string]state
	// speaker is the agent whose pieces are being shown. Only one can be, so the
	// replies of others are held until it has finished.
	speaker string
	held    []chat.Event
}

func (v *view) observe(event chat.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch event.Kind {
	case chat.Noticed:
		v.display.Note(styled.Line{{Style: warning, Text: "! " + event.Text}})
	case chat.Traced:
		if v.verbose {
			v.display.Note(styled.Line{{Style: faint, Text: "· " + event.Text}})
		}
	case chat.Asked:
		*v.activityOf(event.Agent) = activity{name: event.Agent, state: thinking, started: time.Now()}
		v.drawStatus()
	case chat.Wrote:
		v.wrote(event)
	case chat.Used:
		v.used(event)
	case chat.Replied, chat.Failed, chat.Stopped:
		v.ended(event)
	}
}

func (v *view) activityOf(name string) *activity {
	if i := slices.IndexFunc(v.working, func(a *activity) bool { return a.name == name }); i >= 0 {
		return v.working[i]
	}
	v.working = append(v.working, &activity{name: name})
	return v.working[len(v.working)-1]
}

func (v *view) wrote(event chat.Event) {
	a := v.activityOf(event.Agent)
	if event.Live && v.speaker == "" && !a.begun {
		v.speaker, a.shown = event.Agent, true
	}
	a.begun = true
	if v.speaker == event.Agent {
		v.display.Stream(v.palette.speaker(event.Agent), event.Text)
	}
	if a.state != writing || len(a.tools) > 0 {
		a.state, a.tools = writing, nil
		v.drawStatus()
	}
}

func (v *view) used(event chat.Event) {
	a := v.activityOf(event.Agent)
	a.state, a.tools = thinking, append(a.tools, event.Text)
	if v.speaker == event.Agent { // what it says next is a new thought
		v.display.EndStream()
	}
	v.drawStatus()
}

func (v *view) ended(event chat.Event) {
	a := v.activityOf(event.Agent)
	a.tools, a.took = nil, time.Since(a.started)
	wasSpeaking := v.speaker == event.Agent
	if wasSpeaking {
		v.display.EndStream()
		v.speaker = ""
	}
	switch event.Kind {
	case chat.Replied:
		a.state = done
		if !a.shown && !event.Aside {
			v.held = append(v.held, event)
		}
	case chat.Failed:
		a.state = failed
		v.display.Note(v.palette.failure(event.Agent, event.Text))
	default:
		a.state = stopped
	}
	if v.speaker == "" {
		for _, reply := range v.held {
			v.printReplyLocked(reply.Agent, reply.Text)
		}
		v.held = nil
	}
	v.drawStatus()
}

func (v *view) drawStatus() {
	var lines []styled.Line
	for _, a := range v.working {
		lines = append(lines, a.lines(v.palette)...)
	}
	v.display.SetStatus(lines)
}

// animate moves the spinners on.
func (v *view) animate() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.working) > 0 {
		v.drawStatus()
	}
}

// endTurn removes the status lines. No agent may be at work.
func (v *view) endTurn() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, a := range v.working {
		v.last[a.name] = a.state
	}
	v.working = nil
	v.drawStatus()
}

// stateOf returns what an agent is doing or, if nothing, how its last call ended.
func (v *view) stateOf(name string) state {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, a := range v.working {
		if a.name == name {
			return a.state
		}
	}
	return v.last[name]
}

// print adds lines to the conversation, or answers a command.
func (v *view) print(lines ...styled.Line) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, line := range lines {
		v.display.Print(line)
	}
}

// note says something about the conversation.
func (v *view) note(style styled.Style, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.display.Note(styled.Line{{Style: style, Text: text}})
}

// printReply shows a whole reply. No other may be streaming.
func (v *view) printReply(agent, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.printReplyLocked(agent, text)
}

func (v *view) printReplyLocked(agent, text string) {
	v.display.Stream(v.palette.speaker(agent), text)
	v.display.EndStream()
}

func (v *view) clear() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.display.Clear()
}

// swapDisplay moves the view to another display, and returns the one that it was on.
func (v *view) swapDisplay(next display) display {
	v.mu.Lock()
	defer v.mu.Unlock()
	previous := v.display
	v.display = next
	return previous
}
