package fakemodel

import (
	"fmt"
	"net/http"
)

// Live is a reply that is sent piece by piece, as the function goes on. Only Chat
// Completions has it.
type Live func(stream Stream)

func (live Live) send(w http.ResponseWriter, _ protocol, _ turn) {
	w.Header().Set("Content-Type", "text/event-stream")
	live(Stream{w})
}

// Stream sends each event at once. A reply that does not call End is cut off.
type Stream struct{ w http.ResponseWriter }

// Text sends a piece of the reply.
func (s Stream) Text(piece string) {
	s.Event(fmt.Sprintf(`{"choices":[{"delta":{"content":%s}}]}`, quote(piece)))
}

// Tool shows that a tool is being used.
func (s Stream) Tool(name string) {
	s.Event(fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":%s}}]}}]}`, quote(name)))
}

// End says that the reply is whole.
func (s Stream) End() { s.Event("[DONE]") }

// Event sends any data.
func (s Stream) Event(data string) {
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush() // the client may have gone
}
