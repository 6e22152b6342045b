package harness

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestCutNeverSplitsAnEscape(t *testing.T) {
	const escapes = `\u00e9\\\"é\n`
	for before := range len(escapes) + 1 {
		var got struct{ Long, After string }
		lines := &Lines{Each: func(line []byte) {
			if err := json.Unmarshal(line, &got); err != nil {
				t.Errorf("with the limit %d bytes into the escapes: %v", before, err)
			}
		}}
		for _, part := range []string{`{"long":"`, strings.Repeat("x", maxStringBytes-before), escapes + `\`, `"\\","after":"kept"}` + "\n"} {
			_, _ = lines.Write([]byte(part))
		}
		if got.After != "kept" || !strings.HasSuffix(got.Long, cutMark) {
			t.Errorf("with the limit %d bytes into the escapes, the cut is unmarked or the next field is %q", before, got.After)
		}
	}
}

func TestEndlessLineIsSkippedInBoundedMemory(t *testing.T) {
	var got []string
	lines := &Lines{Each: func(line []byte) { got = append(got, string(line)) }}
	numbers := []byte(strings.Repeat("1,", maxLineBytes/4))
	for range 5 {
		_, _ = lines.Write(numbers)
	}
	if held := cap(lines.line); held > 2*maxLineBytes {
		t.Errorf("holds %d bytes, want about %d", held, maxLineBytes)
	}
	_, _ = lines.Write([]byte("\n\"unclosed\n{}\n"))
	if strings.Join(got, " ") != `"unclosed {}` {
		t.Errorf("got %.40q, want only the two short lines", got)
	}
}
