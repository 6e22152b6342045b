package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

// awaitOutput is quicker than await, since it does not work out the screen.
func (t *terminal) awaitOutput(want string) {
	t.world.waitFor(want, func() bool { return strings.Contains(t.output.String(), want) })
}

// BenchmarkChatPrompt measures from the start of the process until the prompt has reached the terminal.
func BenchmarkChatPrompt(b *testing.B) {
	w := newChatWorld(b, "lead a b c d e", "", echo)
	var waits []time.Duration
	for b.Loop() {
		var chat *terminal
		waits = append(waits, timed(func() {
			chat = w.inTerminal(120, 50, "chat")
			chat.awaitOutput("you >")
		}))
		chat.press(ctrlC)
		chat.wait()
	}
	report(b, "prompt", waits)
}

// BenchmarkChatToken measures from the server's write of a token until it has reached the terminal.
func BenchmarkChatToken(b *testing.B) {
	tokens := make(chan string)
	defer close(tokens)
	w := newChatWorld(b, "lead", "", func(request) reply {
		return fakemodel.Live(func(s fakemodel.Stream) {
			for token := range tokens {
				s.Text(token)
			}
		})
	})
	chat := w.openChat()
	chat.enter("Count.")
	tokens <- "Counting: "
	var waits []time.Duration
	for b.Loop() {
		token := fmt.Sprintf("<%d>", len(waits))
		waits = append(waits, timed(func() {
			tokens <- token + " "
			chat.awaitOutput(token)
		}))
	}
	report(b, "token", waits)
}

// BenchmarkChatSpecialists compares a whole turn with five specialists to the slowest of them.
func BenchmarkChatSpecialists(b *testing.B) {
	const slowest = time.Second
	w := newChatWorld(b, "lead 1 2 3 4 5", "", func(r request) reply {
		switch {
		case r.Model != "lead":
			time.Sleep(slowest - time.Duration(r.Model[0]-'1')*slowest/100)
			return said("Done.")
		case hasResults(r):
			return said(fmt.Sprintf("<%d>", len(r.Messages)/4))
		}
		return said("@1 @2 @3 @4 @5 work")
	})
	chat := w.openChat()
	var turns []time.Duration
	for b.Loop() {
		turns = append(turns, timed(func() {
			chat.enter("Go.")
			chat.awaitOutput(fmt.Sprintf("<%d>", len(turns)+1))
		}))
		chat.awaitIdle()
	}
	b.ReportMetric(report(b, "turn", turns)/float64(slowest.Milliseconds()), "ratio")
}
