package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

const (
	// maxEditedPaste is the size in bytes of the largest paste that goes into the text area, which lays out all
	// of its text at each key.
	maxEditedPaste = 2000
	// minInputWidth is the number of columns that a prompt leaves for typing, or else it gets a row of its own.
	minInputWidth = 10
)

// editor is the user's input: a text area with history, completion and pastes.
type editor struct {
	area     textarea.Model
	complete func(word string) []string
	size     tea.WindowSizeMsg
	// prompt is nil while the input is hidden.
	prompt styled.Line
	// candidates are the completions that are shown until the next key.
	candidates []string

	// history ends with the message that is being written, and recalled is the index of the one in the text area.
	history  []string
	recalled int
	// pastes are those that the text area has only a placeholder for.
	pastes []heldPaste
}

type heldPaste struct{ placeholder, text string }

func newEditor(size tea.WindowSizeMsg, complete func(word string) []string) *editor {
	area := textarea.New()
	area.ShowLineNumbers, area.DynamicHeight, area.MaxWidth = false, true, 0
	area.SetVirtualCursor(false)
	selected := textarea.StyleState{Selection: lipgloss.NewStyle().Reverse(true)}
	area.SetStyles(textarea.Styles{Focused: selected, Cursor: textarea.CursorStyle{Blink: true}})
	area.KeyMap.Paste.SetEnabled(false) // the terminal pastes, and no clipboard program is started
	area.Focus()
	e := &editor{area: area, complete: complete, history: []string{""}}
	e.resize(size)
	return e
}

func (e *editor) setPrompt(prompt styled.Line) {
	e.prompt = prompt
	e.resize(e.size)
}

func (e *editor) resize(size tea.WindowSizeMsg) {
	e.size = size
	prompt := ""
	if e.promptFits() {
		prompt = e.prompt.Render()
	}
	e.area.SetPromptFunc(lipgloss.Width(prompt), func(row textarea.PromptInfo) string {
		if row.LineNumber > 0 {
			return ""
		}
		return prompt
	})
	e.area.MaxHeight = max(size.Height/2, 1)
	e.area.SetWidth(size.Width)
	e.insert("") // scrolls to the cursor
}

func (e *editor) promptFits() bool {
	return lipgloss.Width(e.prompt.String())+minInputWidth <= e.size.Width
}

// layOut returns the input's rows, and the cursor's place among them.
func (e *editor) layOut() ([]string, *tea.Cursor) {
	if e.prompt == nil {
		return nil, nil
	}
	var rows []string
	if len(e.candidates) > 0 {
		rows = styled.Line{{Text: strings.Join(e.candidates, "  ")}}.Wrap(e.size.Width)
	}
	if !e.promptFits() {
		rows = append(rows, e.prompt.Wrap(e.size.Width)...)
	}
	rows = rows[:min(len(rows), max(liveHeight(e.size.Height)-e.area.Height(), 0))]
	cursor := e.area.Cursor()
	cursor.Y += len(rows)
	return append(rows, strings.Split(e.area.View(), "\n")...), cursor
}

// text returns the message, with each held paste in its place.
func (e *editor) text() string {
	var pairs []string
	for _, paste := range e.pastes {
		pairs = append(pairs, paste.placeholder, paste.text)
	}
	return strings.NewReplacer(pairs...).Replace(e.area.Value())
}

// submit returns the message, and moves it from the text area to the history.
func (e *editor) submit() string {
	text := e.text()
	if strings.TrimSpace(text) != "" {
		e.history[len(e.history)-1] = e.area.Value()
		e.history = append(e.history, "")
	}
	e.discard()
	return text
}

func (e *editor) discard() {
	e.area.Reset()
	e.recalled, e.candidates = len(e.history)-1, nil
}

func (e *editor) press(key tea.KeyPressMsg) {
	e.candidates = nil
	place := e.area.LineInfo()
	inTopRow := e.area.Line() == 0 && place.RowOffset == 0
	inBottomRow := e.area.Line() == e.area.LineCount()-1 && place.RowOffset == place.Height-1
	switch name := key.String(); {
	case name == "alt+enter", name == "shift+enter":
		e.insert("\n")
	case name == "tab":
		e.completeWord()
	case inTopRow && (name == "up" || name == "ctrl+p"):
		e.recall(e.recalled - 1)
	case inBottomRow && (name == "down" || name == "ctrl+n"):
		e.recall(e.recalled + 1)
	case name == "backspace":
		for range max(len(e.placeholderBeforeCursor()), 1) {
			e.update(key)
		}
	default:
		e.update(key)
	}
}

// update drops the text area's commands, which are for a drawn cursor and the clipboard.
func (e *editor) update(msg tea.Msg) { e.area, _ = e.area.Update(msg) }

func (e *editor) insert(text string) { e.update(tea.PasteMsg{Content: text}) }

func (e *editor) recall(index int) {
	if index < 0 || index >= len(e.history) {
		return
	}
	if e.recalled == len(e.history)-1 {
		e.history[e.recalled] = e.area.Value()
	}
	e.recalled = index
	e.area.Reset()
	e.insert(e.history[index])
}

// paste holds back a long text, and one with tabs, which the text area would turn into spaces.
func (e *editor) paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if len(text) <= maxEditedPaste && !strings.Contains(text, "\t") {
		e.insert(text)
		return
	}
	placeholder := fmt.Sprintf("[paste %d: %d characters]", len(e.pastes)+1, utf8.RuneCountInString(text))
	e.pastes = append(e.pastes, heldPaste{placeholder: placeholder, text: text})
	e.insert(placeholder)
}

func (e *editor) placeholderBeforeCursor() string {
	before := e.beforeCursor()
	for _, paste := range e.pastes {
		if strings.HasSuffix(before, paste.placeholder) {
			return paste.placeholder
		}
	}
	return ""
}

// beforeCursor returns the cursor's line, up to the cursor.
func (e *editor) beforeCursor() string {
	line := strings.Split(e.area.Value(), "\n")[e.area.Line()]
	return string([]rune(line)[:e.area.Column()])
}

// completeWord extends the word before the cursor as far as all candidates agree, and else lists them.
func (e *editor) completeWord() {
	before := e.beforeCursor()
	word := before[len(strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })):]
	candidates := e.complete(word)
	if len(candidates) == 0 {
		return
	}
	shared := candidates[0] + " "
	for _, other := range candidates[1:] {
		for !strings.HasPrefix(other, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	if shared == word {
		e.candidates = candidates
	}
	e.insert(strings.TrimPrefix(shared, word))
}
