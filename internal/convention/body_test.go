package convention_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"

	"github.com/openswarm/openswarm/internal/convention"
)

const template = `<!-- Thank you!
# Not a heading -->
## Type of change

- [ ] Bug fix
- [ ] Feature

## Description <!-- be brief -->

Please describe it. Fixes #123

How was it tested?
------------------

**Release note**:
Write one here.
`

func describe(template, description string) string {
	return strings.ReplaceAll(convention.Description(convention.Body(template, description, "Evidence.")), "\u200b", "|")
}

func TestTheBodyHasTheTemplatesHeadings(t *testing.T) {
	t.Parallel()
	const boxes, tested = "- [ ] Bug fix\n- [ ] Feature", "How was it tested?\n------------------"
	for name, c := range map[string]struct{ template, description, want string }{
		"no template": {"", "It was 41.\n\n## Notes\nCloses #2, @ann. <b>", "It was 41.\n\n## Notes\n\nCloses #|2, @|ann. <|b>"},
		"plain words go under the heading that asks for them": {
			template, "It was 41.",
			"## Type of change\n\n" + boxes + "\n\n## Description\n\nIt was 41.\n\n" + tested + "\n\n**Release note**:",
		},
		"filled in, in another order and with other markup": {
			template,
			"### description:\r\nIt was 41.\r\n<!-- be brief -->\r\n#### Cause\r\nA typo.\r\n" +
				"# Release note\r\nNone.\r\n\r\n**Type of change**\r\n- [x] Bug fix",
			"## Type of change\n\n- [x] Bug fix\n\n## Description\n\nIt was 41.\n\n**Cause**\n\nA typo.\n\n" +
				tested + "\n\n**Release note**:\n\nNone.",
		},
		"no heading asks for them": {"## Checklist\n" + boxes, "It was 41.", "It was 41.\n\n## Checklist\n\n" + boxes},
		"orders to bots":           {"", "/kind bug\n/approve\n /hold cancel\n/usr/bin/x", "/kind bug\n/|approve\n /|hold cancel\n/usr/bin/x"},
		"a heading in code is none": {
			"# Why\n# How", "```sh\n# How\n```", "# Why\n\n```sh\n# How\n```\n\n# How",
		},
		"an open fence ends with its section": {"# Why\n# How", "~~~~\ncode", "# Why\n\n~~~~\ncode\n~~~~\n\n# How"},
		"only a checklist":                    {"Thanks!\n\n" + boxes, "It was 41.", "It was 41.\n\n" + boxes},
		"only a checklist, ticked":            {boxes, "It was 41.\n\n- [x] Bug fix", "It was 41.\n\n- [x] Bug fix"},
	} {
		if got := describe(c.template, c.description); got != c.want {
			t.Errorf("%s: got\n%s\n\nwant\n%s", name, got, c.want)
		}
	}
}

func TestNoDescriptionHidesTheEvidence(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"```", "````", "~~~", "\n", "\n", "\n\n", "\r", "- ", "> ", "    ", " ", "# ", "**a**", "===", "<!--", "-->", "<pre>", "<details>",
		"word", "Description", "<!-- openswarm evidence -->", "[a]: ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var description strings.Builder
		for range random.IntN(14) {
			description.WriteString(pieces[random.IntN(len(pieces))])
		}
		body := convention.Body([]string{"", template}[random.IntN(2)], description.String(), "**Evidence**")
		for _, body := range []string{body, convention.Redescribe(body, description.String())} {
			var page strings.Builder
			// Code hosts take a carriage return for the end of a line, which goldmark does not.
			err := goldmark.Convert([]byte(strings.ReplaceAll(body, "\r", "\n")), &page)
			if err != nil || !strings.HasSuffix(page.String(), "<p><strong>Evidence</strong></p>\n") ||
				strings.Count(body, "<!") != 1 {
				t.Fatalf("%q gave\n%s\n%s%v", description.String(), body, page.String(), err)
			}
		}
	}
}

func TestANewDescriptionKeepsTheEvidenceAndAPersonsLinks(t *testing.T) {
	t.Parallel()
	body := "Closes #1\r\n" + convention.Body("", "Old.", "Evidence.\n\n<!-- marker -->")
	got := strings.ReplaceAll(convention.Redescribe(body, "New.\nCloses #1\nCloses #2"), "\u200b", "|")
	if want := "New.\nCloses #1\nCloses #|2\n\n<!-- openswarm evidence -->\n\nEvidence.\n\n<!-- marker -->"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPersonsOwnDescriptionIsKeptBelowTheNewOne(t *testing.T) {
	t.Parallel()
	const old = "<img src=a.png>\n<!-- a bot's -->"
	got := convention.Redescribe(convention.Redescribe(old, "New."), "Newer.")
	if convention.Description(got) != "Newer." || strings.Count(got, "\n"+old+"\n") != 1 {
		t.Errorf("got %q", got)
	}
}

func TestACommitsBodyIsTheProseThatSaysWhy(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 20)
	for description, want := range map[string]string{
		"":              "",
		"a\x1b[2J\x00b": "a [2J b\n\n",
		long:            strings.Repeat("word ", 13) + "word\n" + strings.Repeat("word ", 5) + "word\n\n",
		"It was\n41.\n\n```\ncode\n```\n* One\n* Two\n\n---\nCo-authored-by: Ann\n\n# Tests\nAll.": "It was 41.\n\n- One\n- Two\n\n",
		"## Type of change\n- [x] Fix\n## Description\nIt was 41.\n- [x] Done\n## Tests\nAll.":     "It was 41.\n\n",
		"---\n## Description\n### Problem\nIt was 41.\n## Changes\nAdd one.\n## Tests\nAll.":       "It was 41.\n\nAdd one.\n\n",
		" Signed-off-by: Ann\n\n" + strings.Repeat("a", 70) + " Acked-by: Bob":                     strings.Repeat("a", 70) + " Acked-by:\nBob\n\n",
		"Short.\n\n" + strings.Repeat(long, 20):                                                    "Short.\n\n",
	} {
		if got := convention.Message("Subject", description, "A: 1", "B: 2"); got != "Subject\n\n"+want+"A: 1\nB: 2\n" {
			t.Errorf("%q gave %q, want the body %q", description, got, want)
		}
	}
}

func TestTheTemplateAndTheGuideAreFoundWhereHostsLook(t *testing.T) {
	t.Parallel()
	for paths, want := range map[string]string{
		"PULL_REQUEST_TEMPLATE.md .github/pull_request_template.md":             ".github/pull_request_template.md",
		"docs/Pull_Request_Template.md src/pull_request_template.md":            "docs/Pull_Request_Template.md",
		".github/PULL_REQUEST_TEMPLATE/a.md":                                    ".github/PULL_REQUEST_TEMPLATE/a.md",
		".github/PULL_REQUEST_TEMPLATE/a.md .github/PULL_REQUEST_TEMPLATE/b.md": "",
		".gitea/pull_request_template.yaml":                                     "",
	} {
		if got := convention.FindTemplate(strings.Fields(paths)); got != want {
			t.Errorf("among %s it found %q, want %q", paths, got, want)
		}
	}
	if got := convention.FindGuide([]string{"README.md", "docs/contributing.rst"}); got != "docs/contributing.rst" {
		t.Errorf("it found the guide %q", got)
	}
	if got := convention.ReadTemplate([]byte("\ufeff---\r\nname: Fix\r\n---\r\n## Why\r\n")); got != "## Why" {
		t.Errorf("it read the template as %q", got)
	}
	guide := strings.Repeat("How to build.\n\n", 1000) + "## Commits\n\nBe brief.\n\n## Style\n\nTabs.\n\nOne PR each."
	if got := convention.ReadGuide([]byte(guide)); got != "## Commits\n\nBe brief.\n\nOne PR each." {
		t.Errorf("it read the guide as %q", got)
	}
}
