package textsearch_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/textsearch"
)

func TestFindReturnsTheTextAsItWasWritten(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ text, sought, want string }{
		{"Fix the LOGIN", "login", "LOGIN"},
		{"Ошибка входа", "ошибка", "Ошибка"},
		{"Open the café now", "cafe\u0301", "café"},
		{"Open the cafe\u0301 now", "CAFÉ", "cafe\u0301"},
		{"Die Straße endet", "STRASSE", "Straße"},
		{"İ ﬁle ＡＰＩ", "file api", "ﬁle ＡＰＩ"},
		{"\xff broken é", "broken", "broken"},
		{"Ошибка входа", "выход", ""},
	} {
		var got string
		if start, end := textsearch.Find([]byte(test.text), textsearch.Fold(test.sought)); start >= 0 {
			got = test.text[start:end]
		}
		if got != test.want {
			t.Errorf("%q in %q: got %q, want %q", test.sought, test.text, got, test.want)
		}
	}
}
