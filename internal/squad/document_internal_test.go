package squad

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAManifestReadsTheSameHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	const clean = "---\ndescription: 'Reads logs: all of them'\ndependencies:\n  skills: [sop, " +
		"git-pr]\n---\n## Domain\nLogs.\n"
	unquoted := strings.ReplaceAll(clean, "'", "")
	asBlock := strings.NewReplacer(" [sop, git-pr]", "\n    - sop # first\n    - \"git-pr\"")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "UTF-16": utf16, "a byte order mark": "\ufeff" + clean,
		"CRLF":                      strings.ReplaceAll(clean, "\n", "\r\n"),
		"a blank line first":        "\n" + clean,
		"a block list":              asBlock.Replace(clean),
		"no YAML":                   unquoted,
		"no YAML, and a block list": asBlock.Replace(unquoted),
		"no YAML, and a folded text": strings.NewReplacer("'Reads logs: all of them'",
			">-\n  Reads logs:\n  all of them", "  skills", "\tskills").Replace(clean),
		"tabs":                        strings.ReplaceAll(clean, "  ", "\t"),
		"a list at the top, and bare": strings.NewReplacer("dependencies:\n  ", "", "[", "", "]", "").Replace(clean),
		"an alias": strings.NewReplacer("dependencies:", "mine: &mine [sop, git-pr]\ndependencies:",
			"s: [sop, git-pr]", "s: *mine").Replace(clean),
		"a key twice": strings.Replace(clean, "---\n", "---\ndescription: Old\n", 1),
	} {
		d, err := readDocument(strings.NewReader(text))
		got := fmt.Sprint(d.Text("description"), d.list("dependencies.skills", "skills"), d.Section("Domain"), err)
		if want := "Reads logs: all of them[sop git-pr]Logs.<nil>"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestADocumentThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"---\nname: x\n": "does not end", "\x00\x01": "not text", strings.Repeat("x", 5<<20): "limit of 4 MiB",
	} {
		if _, err := readDocument(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want it to say %q", text, err, want)
		}
	}
}
