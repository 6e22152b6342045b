package mention_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/chat/mention"
)

var names = []string{"a", "b", "coder", "coder-2", "c++", "x.y", "研究"}

// cases map a message to its mentions, each as name=task.
var cases = map[string]string{
	"@coder fix it":                      "coder=fix it",
	"@a @b do this":                      "a=do this | b=do this",
	"@a, @b and @coder: do this":         "a=do this | b=do this | coder=do this",
	"@b look.\n@a write.":                "b=look. | a=write.",
	"@a look. @b write.":                 "a=look. | b=write.",
	"1. **@a**: look\n2. **@b** — write": "a=look | b=write",
	"@a look\r\n@b write":                "a=look | b=write",
	"@a look\n@a then write":             "a=look\n\nthen write",
	"@a check what @b wrote, and fix it": "a=check what @b wrote, and fix it | b=@a check what @b " +
		"wrote, and fix it",
	"I will ask @coder to fix it":              "coder=I will ask @coder to fix it",
	"@coder-2 fix it":                          "coder-2=fix it",
	"@c++ build\n@x.y test":                    "c++=build | x.y=test",
	"@研究调查一下":                                  "研究=调查一下",
	"@a run `echo @b now`":                     "a=run `echo @b now`",
	"@a read\n```\n@b decorates\n```\nclosely": "a=read\n```\n@b decorates\n```\nclosely",

	"write to me@coder now":        "",
	"write to first.last@a.com":    "",
	"see https://host/@coder here": "",
	"install @coder/package now":   "",
	"@coder-3 fix it":              "",
	"@coders fix it":               "",
	"@Coder fix it":                "",
	"@xzy test":                    "",
	"@nobody fix it":               "",
	"use `@coder now` there":       "",
	"~~~\n@coder fix it":           "",
	"Code:\n\n    @coder fix it":   "",
	"@coder":                       "",
	"Thanks, @coder.":              "",
}

func TestParse(t *testing.T) {
	for text, want := range cases {
		var got []string
		for _, m := range mention.Parse(text, names) {
			got = append(got, m.Name+"="+m.Task)
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOpening(t *testing.T) {
	for text, want := range map[string]string{
		"@a hi": "[a]", " @b, @a hi @coder": "[b a]", "@a": "[a]", "hi @a": "[]", "@nobody @a hi": "[]", "": "[]",
	} {
		if got := fmt.Sprint(mention.Opening(text, names)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// BenchmarkParse takes the longest replies, of the shapes that cost a parser most.
func BenchmarkParse(b *testing.B) {
	for _, piece := range []string{"@a x @b ", "@a x. ", "[a](", "` `` ", "> ", "- x\n  "} {
		text := "@a " + strings.Repeat(piece, 1<<20/len(piece))
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				mention.Parse(text, names)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text, "extra")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		team := append(slices.Clone(names), name)
		var seen []string
		for _, m := range mention.Parse(text, team) {
			if !slices.Contains(team, m.Name) || !strings.Contains(text, "@"+m.Name) || slices.Contains(seen, m.Name) ||
				strings.TrimSpace(m.Task) == "" {
				t.Errorf("got %q after %q", m, seen)
			}
			seen = append(seen, m.Name)
		}
		for _, opener := range mention.Opening(text, team) {
			if !strings.Contains(text, "@"+opener) {
				t.Errorf("it does not open with %q", opener)
			}
		}
		fence := strings.Repeat("`", len(text)+3)
		if inCode := mention.Parse(fence+"\n"+text+"\n"+fence, team); len(inCode) > 0 {
			t.Errorf("as code it mentions %q", inCode)
		}
		if first := mention.Parse("@coder start here.\n\n"+text, names); len(first) == 0 || first[0].Name != "coder" {
			t.Errorf("it hides the mention before it: %q", first)
		}
	})
}
