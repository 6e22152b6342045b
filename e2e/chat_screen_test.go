package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

// awaitTurn waits until all that follows the user's "hi" is want.
func (t *terminal) awaitTurn(want string) {
	t.world.t.Helper()
	t.awaitText(want, func(text string) bool { return strings.HasSuffix(text, "you > hi\n"+want) })
}

func TestChatRendersMarkdownOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	const start, end = "Use a **heap**.\n\n## Why\n\n- It is `quick`\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n", "| long | 40 |"
	midTable := newLatch(t)
	w := newChatWorld(t, "lead", "", func(request) reply {
		return fakemodel.Live(func(s fakemodel.Stream) {
			s.Text(start)
			midTable.wait()
			s.Text(end)
			s.End()
		})
	})
	chat := w.openChat()
	chat.enter("hi")
	chat.await("│ 1 │ 2 │", "Lead writing")
	midTable.open()
	const rendered = `● Lead: Use a heap.

Why

• It is quick

┌──────┬────┐
│ a    │  b │
├──────┼────┤
│ 1    │  2 │
├──────┼────┤
│ long │ 40 │
└──────┴────┘
you >`
	chat.awaitTurn(rendered)
	w.contains(chat.output.String(), "\x1b[1mheap")
	chat.enter("/quit")
	equal(w.world, "exit status", chat.wait(), 0)
	equal(w.world, "the terminal echoes again", chat.echoes(), true)

	id, _ := w.onlySession()
	w.openChat("--session", id).awaitTurn(rendered)
	equal(w.world, "a piped reply", w.talk(0, "hi\n").stdout, "● Lead: "+start+end+"\n")
}

func TestChatKeepsEachRowOfALongReplyOnceInTheScrollback(t *testing.T) {
	t.Parallel()
	var code, shown string
	for i := range 100 {
		code, shown = code+fmt.Sprintf("# %d\n", i), shown+fmt.Sprintf("  # %d\n", i)
	}
	midBlock := newLatch(t)
	w := newChatWorld(t, "lead quick", "", func(r request) reply {
		if r.Model == "quick" {
			return said("- *Meanwhile*")
		}
		return fakemodel.Live(func(s fakemodel.Stream) {
			s.Text("Here:\n\n```\n" + code)
			midBlock.wait()
			s.Text("# last\n```")
			s.End()
		})
	})
	chat := w.inTerminal(60, 10, "chat")
	chat.awaitIdle()
	chat.enter("hi")
	chat.await("# 99")
	chat.enter("@quick and you?")
	chat.await("Quick done")
	midBlock.open()
	chat.awaitTurn("● Lead: Here:\n\nyou > @quick and you?\n● Lead:\n" + shown + "  # last\n● Quick:\n• Meanwhile\nyou >")
}

func TestChatLeavesTheCursorAtThePromptAfterPrinting(t *testing.T) {
	t.Parallel()
	chat := newChatWorld(t, "lead", "", echo).openChat()
	chat.enter("/sessions")
	chat.awaitIdle("No conversation has been saved yet.")
	chat.awaitText("the cursor after the prompt", func(text string) bool {
		column, row := chat.emulator.Cursor()
		return column == len("you > ") && row == strings.Count(text, "\n")
	})
}

func TestChatFollowsAResize(t *testing.T) {
	t.Parallel()
	midReply := newLatch(t)
	w := newChatWorld(t, "lead", "", func(request) reply {
		return fakemodel.Live(func(s fakemodel.Stream) {
			s.Text("one two three four five six seven")
			midReply.wait()
			s.End()
		})
	})
	chat := w.inTerminal(24, 30, "chat")
	chat.awaitIdle()
	chat.enter("hi")
	chat.press("a thought that is half typed")
	chat.await("seven", "typed")
	chat.resize(60, 30)
	chat.awaitText("the reply in one row", func(text string) bool { return strings.Contains(text, "three four five six seven") })
	midReply.open()
	chat.awaitTurn("● Lead: one two three four five six seven\nyou > a thought that is half typed")
}

func TestChatTakesAPasteOfUpToAMebibyte(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", `"maxHistoryChars": 2000000,`, func(request) reply { return said("OK") })
	chat := w.openChat()
	tooLong := strings.Repeat("x", 1<<20+1)
	chat.enter("\x1b[200~" + tooLong + "\x1b[201~")
	chat.awaitIdle("longer than 1 MiB")
	manyLines := strings.Repeat("x\n", 10_000) + "end" // more than the text area takes
	chat.enter("\x1b[200~" + manyLines + "\x1b[201~")
	chat.awaitIdle("● Lead: OK")
	equal(w.world, "the message is whole", w.requestsOf("lead")[0].Last() == manyLines, true)
}

func TestChatFitsANarrowTerminal(t *testing.T) {
	t.Parallel()
	working := newLatch(t)
	w := newChatWorld(t, "lead a-rather-long-name", "", func(r request) reply {
		switch {
		case r.Model != "lead":
			working.wait()
			return said("Yes.")
		case hasResults(r):
			return fakemodel.Live(func(s fakemodel.Stream) {
				for _, char := range "words are kept whole 日本語のテキストはどこでも折り返す" {
					s.Text(string(char))
				}
				s.End()
			})
		}
		return said("@a-rather-long-name go")
	})
	chat := w.inTerminal(20, 8, "chat")
	chat.awaitIdle()
	chat.enter("hi")
	chat.await(" A-rather-long-n…\nyou >")
	working.open()
	chat.awaitText("the end", func(text string) bool { return strings.HasSuffix(text, "す\nyou >") })
	_, turn, _ := strings.Cut(chat.text(), "you > hi\n")
	equal(w.world, "the screen", turn, "● Lead: @a-rather-\nlong-name go\n● A-rather-long-\nname: Yes.\n"+
		"● Lead: words are\nkept whole\n日本語のテキストはど\nこでも折り返す\nyou >")
}

func TestChatSendsOnlyItsOwnEscapeSequences(t *testing.T) {
	t.Parallel()
	colour := regexp.MustCompile(`\x1b\[([0-9]*;)*[349][0-8](;[0-9]*)*m`)
	for variable, want := range map[string]string{"NO_COLOR=1": "", "COLORTERM=truecolor": "38;2;99;102;241m● Lead:", "TERM=xterm": "38;5;63m● Lead:"} {
		w := newChatWorld(t, "lead", "", func(request) reply {
			return fakemodel.Live(func(s fakemodel.Stream) {
				s.Tool("\x1b]0;tool\a")
				for _, piece := range []string{
					"a\x1b]0;title\a b\x1b", "[5m c\u009b2J d\rover\b ", "&#27;]0;entity&#7; [link](&#x1b;]0;address)\n",
					"```\x1b]0;info\n\x1b]0;code\n```",
				} {
					s.Text(piece)
				}
				s.End()
			})
		})
		w.env = append(w.env, "TERM=xterm-256color", variable)
		chat := w.openChat()
		chat.enter("hi")
		chat.awaitIdle(`● Lead: a\x1b]0;title\a b\x1b[5m c\u009b2J dover\b \x1b]0;entity\a link (\x1b]0;address) \x1b]0;info \x1b]0;code`)
		w.lacks(chat.output.String(), "\x1b]", "\a", "\u009b", "\x1b[5m")
		equal(w.world, "colours with "+variable, colour.MatchString(chat.output.String()), want != "")
		w.contains(chat.output.String(), want)
	}
}
