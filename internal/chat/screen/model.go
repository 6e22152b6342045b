package screen

import (
	"fmt"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

// The messages that a [Screen] sends to its model.
type (
	replyMsg     []string
	statusMsg    []styled.Line
	promptMsg    styled.Line
	printedMsg   struct{}
	deliveredMsg struct{}
	discardMsg   struct{}
	clearMsg     struct{}
	closeMsg     struct{}
)

// model is the live part of a screen.
type model struct {
	out  io.Writer
	size tea.WindowSizeMsg

	reply  []string
	status []styled.Line
	editor *editor
	// prints counts the batches of rows that have gone to the scrollback.
	prints int
	closed bool

	// inputs has room for one. While that one is being delivered, the keys and pastes that follow wait in typedAhead.
	inputs     chan<- Input
	delivering bool
	typedAhead []tea.Msg
}

func newModel(opts Options, size tea.WindowSizeMsg, inputs chan<- Input) *model {
	return &model{out: opts.Out, size: size, editor: newEditor(size, opts.Complete), inputs: inputs}
}

// liveHeight is the most rows that the live part takes of a terminal.
func liveHeight(height int) int { return max(height*3/4, 1) }

func (*model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		m.typedAhead = append(m.typedAhead, msg)
		return m, m.takeTyped()
	case deliveredMsg:
		m.delivering = false
		return m, m.takeTyped()
	case tea.WindowSizeMsg:
		m.resize(msg)
	case replyMsg:
		m.reply = msg
	case statusMsg:
		m.status = msg
	case promptMsg:
		m.editor.setPrompt(styled.Line(msg))
	case printedMsg:
		m.prints++
	case discardMsg:
		m.editor.discard()
	case clearMsg:
		return m, m.clear()
	case closeMsg:
		m.closed = true
		return m, tea.Quit
	}
	return m, nil
}

// takeTyped acts on what has been typed, up to the next input that is to be delivered.
func (m *model) takeTyped() tea.Cmd {
	var commands []tea.Cmd
	for len(m.typedAhead) > 0 && !m.delivering {
		switch typed := m.typedAhead[0].(type) {
		case tea.KeyPressMsg:
			commands = append(commands, m.press(typed))
		case tea.PasteMsg:
			m.editor.paste(typed.Content)
		}
		m.typedAhead = m.typedAhead[1:]
	}
	return tea.Batch(commands...)
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case name == "enter", name == "ctrl+j": // an Enter that was typed before the screen opened comes as Ctrl+J
		m.deliver(Input{Kind: Entered, Text: m.editor.submit()})
	case name == "ctrl+c":
		m.deliver(Input{Kind: Interrupted, Text: m.editor.text()})
	case name == "ctrl+d" && m.editor.text() == "":
		m.deliver(Input{Kind: Ended})
	case name == "ctrl+l":
		return m.clear()
	default:
		m.editor.press(key)
	}
	return nil
}

func (m *model) deliver(input Input) {
	m.delivering = true
	m.inputs <- input
}

// clear erases the whole screen itself, since Bubble Tea erases only the live part.
func (m *model) clear() tea.Cmd {
	_, _ = io.WriteString(m.out, ansi.CursorHomePosition+ansi.EraseEntireScreen) // there is nowhere left to complain
	return tea.ClearScreen
}

// resize allows for a terminal that has become narrower, and has wrapped the live part again. Bubble Tea draws
// it anew from its old number of rows above the cursor, and would leave the further ones behind.
func (m *model) resize(size tea.WindowSizeMsg) {
	rows, cursor := m.layOut()
	if cursor != nil && size.Width < m.size.Width {
		further := cursor.X / size.Width
		for _, row := range rows[:cursor.Y] {
			further += max(ansi.StringWidth(strings.TrimRight(ansi.Strip(row), " "))-1, 0) / size.Width
		}
		if further > 0 {
			_, _ = io.WriteString(m.out, ansi.CursorUp(further)) // as above
		}
	}
	m.size = size
	m.editor.resize(size)
}

func (m *model) View() tea.View {
	rows, cursor := m.layOut()
	// After a print, Bubble Tea puts the cursor back only if the view has changed. This change cannot be seen.
	view := tea.NewView(strings.Join(rows, "\n") + strings.Repeat(ansi.ResetStyle, 1+m.prints%2))
	view.Cursor = cursor
	return view
}

// layOut gives the input the rows that it needs. The reply's newest rows and the status lines share the rest.
func (m *model) layOut() ([]string, *tea.Cursor) {
	if m.closed {
		return nil, nil
	}
	input, cursor := m.editor.layOut()
	room := max(liveHeight(m.size.Height)-len(input), 0)
	status := m.statusRows(room - min(len(m.reply), room/2))
	reply := m.reply[max(len(m.reply)-(room-len(status)), 0):]
	if cursor != nil {
		cursor.Y += len(reply) + len(status)
	}
	return slices.Concat(reply, status, input), cursor
}

func (m *model) statusRows(room int) []string {
	var rows []string
	for i, line := range m.status[:min(len(m.status), room)] {
		if i == room-1 && len(m.status) > room {
			line = styled.Line{{Text: fmt.Sprintf("  and %d more", len(m.status)-i)}}
		}
		rows = append(rows, line.Clip(m.size.Width))
	}
	return rows
}
