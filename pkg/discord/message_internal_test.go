package discord

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTheLimitCountsCodePoints(t *testing.T) {
	t.Parallel()
	const quoteMark = len("> ")
	if got := (Message{Body: strings.Repeat("😀", maxContent-quoteMark)}).render(""); got.attachment != "" {
		t.Error("a message of exactly the limit was attached")
	}
	if got := (Message{Body: strings.Repeat("😀", maxContent-quoteMark+1)}).render(""); got.attachment == "" {
		t.Error("a message just over the limit was not attached")
	}
}

func TestAnOversizedHeadIsAttachedToo(t *testing.T) {
	t.Parallel()
	head := strings.Repeat("h", 3000)
	got := Message{Head: head, Body: "body", Tail: "tail"}.render("\nref")
	if want := (rendered{content: attachedNote + "\nref", attachment: head + "\nbody\ntail"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnyBodyFitsStaysInItsPlaceAndIsNotLost(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"word ", "😀", "\n", "\r", "\r\n", "`", "```", "*", "\\", "> ", "# ", "@everyone", "<@1>",
		"[a](https://b.example)",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var body strings.Builder
		body.WriteString("FIRST")
		for range random.IntN(1 << random.IntN(13)) {
			body.WriteString(pieces[random.IntN(len(pieces))])
		}
		body.WriteString(" LAST")
		message := Message{Head: "head", Body: body.String(), Monospace: random.IntN(2) == 0, Tail: "tail"}

		got := message.render("\nref")
		shown, hasHead := strings.CutPrefix(got.content, "head\n")
		shown, _, hasTail := strings.Cut(shown, "\ntail\n")
		whole := shown == message.quote(message.Body)
		contained := strings.Count(shown, "\n") == strings.Count(shown, "\n> ") && !strings.Contains(shown, "\r")
		if message.Monospace {
			contained = strings.Count(shown, "```") == 2
		}
		switch {
		case !fits(got.content) || !utf8.ValidString(got.content):
			t.Fatalf("Discord would refuse %q", got.content)
		case !hasHead || !hasTail || !strings.HasSuffix(got.content, "\nref") || !strings.Contains(shown, "FIRST") ||
			!strings.Contains(shown, "LAST"):
			t.Fatalf("a part is missing from %q", got.content)
		case !contained:
			t.Fatalf("the body breaks out of its block in %q", got.content)
		case !whole && got.attachment != message.Body:
			t.Fatalf("%q is neither shown whole nor attached", message.Body)
		}
	}
}
