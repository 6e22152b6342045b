package userfile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/openswarm/openswarm/internal/userfile"
)

// describe lists a file's entries as key=value@line, with the line that a key repeats after a "!".
func describe(text string) string {
	root, err := userfile.ReadYAML(strings.NewReader(text))
	if err != nil {
		return err.Error()
	}
	if root == nil {
		return "empty"
	}
	var words []string
	for _, entry := range userfile.Entries(root) {
		word := fmt.Sprintf("%s=%s@%d", entry.Key, entry.Value.Value, entry.Line)
		if entry.Repeats > 0 {
			word += fmt.Sprint("!", entry.Repeats)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	const clean = "name: Zoë\nlimit: 2\n"
	inUTF16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE": inUTF16(unicode.LittleEndian), "UTF-16BE": inUTF16(unicode.BigEndian),
		"a blank second document": clean + "---\n",
	} {
		if got, want := describe(text), "name=Zoë@1 limit=2@2"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestEntries(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"# nothing\n":                      "empty",
		"a: &v 1\nb: *v":                   "a=1@1 b=1@2",
		"a: 1\nb: 2\na: 3\na: 4":           "a=1@1 b=2@2 a=3@3!1 a=4@4!1",
		"<<: {a: 1, b: 2}\nb: 3":           "b=3@2 a=1@1",
		"<<: [{a: 1}, {a: 2, <<: {c: 3}}]": "a=1@1 c=3@1",
		"<<:\n  a: 1\n  a: 2":              "a=1@2 a=2@3!2",
		"<<: 1":                            "<<=1@1",
		"<<: [1]":                          "<<=@1",
		"a: |\n  ```\n  \u00a0x\n":         "a=```\n\u00a0x\n@1",
	} {
		if got := describe(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAFaultNamesItsCauseAndLine(t *testing.T) {
	t.Parallel()
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, test := range []struct {
		text string
		line int
		want string
	}{
		{"a: 1\nb:\n\tc: 2", 3, "indent with spaces"},
		{"a: caf\xe9", 0, "save it as UTF-8"},
		{"a: 1\n---\nb: 2", 2, "a second document"},
		{"```yaml\na: 1\n```", 1, "Markdown fence"},
		{"a: 1\nb:\u00a02", 2, "no-break space"},
		{strings.Repeat("#", userfile.MaxBytes+1), 0, "over the limit of 1 MiB"},
		{bomb.String(), 0, "with its aliases written out"},
		{"a: &self {<<: *self}", 0, "with its aliases written out"},
	} {
		_, err := userfile.ReadYAML(strings.NewReader(test.text))
		fault, ok := errors.AsType[*userfile.Error](err)
		if !ok || fault.Line != test.line || !strings.Contains(fault.Text, test.want) {
			t.Errorf("%.30q: got %v, want %q on line %d", test.text, err, test.want, test.line)
		}
	}
}

func TestAFaultInJSONNamesItsLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                       "line 1: unexpected end",
		"{\n\"names\": [],\n}":   "line 3: invalid character",
		"{\n\"names\": \"a\"\n}": "line 2: names takes no string",
	} {
		var into struct {
			Names []string `json:"names"`
		}
		if err := userfile.DecodeJSON([]byte(text), &into); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
