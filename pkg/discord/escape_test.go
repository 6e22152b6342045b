package discord_test

import (
	"testing"

	"github.com/openswarm/openswarm/pkg/discord"
)

func TestEscape(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"ENG-1: fix (the) 1.5 parser, 日本語":      "ENG-1: fix (the) 1.5 parser, 日本語",
		"*/15 * * * *":                          `\*/15 \* \* \* \*`,
		`__a__ ~~b~~ ||c|| \*`:                  `\_\_a\_\_ \~\~b\~\~ \|\|c\|\| \\\*`,
		"`a` ```go":                             "\\`a\\` \\`\\`\\`go",
		"# a\r\n-# b\r  - c\n>>> d\n12. e":      "\\# a\n\\-# b\n  \\- c\n\\>\\>\\> d\n12\\. e",
		"@everyone @here @every 30s":            "@\u200beveryone @\u200bhere @every 30s",
		"<@1> <@&2> <#3> <t:4:R>":               `\<@1\> \<@&2\> \<#3\> \<t:4:R\>`,
		"[safe](https://evil.example/a)":        `\[safe\](<https://evil.example/a>)`,
		"see https://x.example/a_b_c?d=e#f. ok": "see <https://x.example/a_b_c?d=e#f>. ok",
		"https://x.example/a>**b**":             `<https://x.example/a>\>\*\*b\*\*`,
	} {
		if got := discord.Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestProse(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"run `go test ./a_b/*` *now*":     "run `go test ./a_b/*` \\*now\\*",
		"`open\n*ended`":                  "\\`open\n\\*ended\\`",
		"```*a*```":                       "\\`\\`\\`\\*a\\*\\`\\`\\`",
		"\\`*a*`":                         "\\\\`*a*`",
		"[`safe`](https://evil.example)":  "\\[`safe`\\](<https://evil.example>)",
		"`curl https://x.example/a` then": "`curl https://x.example/a` then",
	} {
		if got := discord.Prose(text); got != want {
			t.Errorf("Prose(%q) = %q, want %q", text, got, want)
		}
	}
}
