package redact_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/redact"
)

func TestClean(t *testing.T) {
	t.Parallel()
	secrets := redact.New("secret-1", "secret-1-longer", "x", "")
	for text, want := range map[string]string{
		"nothing to hide, not even x":   "nothing to hide, not even x",
		"a secret-1 b secret-1secret-1": "a [redacted] b [redacted][redacted]",
		"secret-1-longer":               "[redacted]",
		"secret-":                       "secret-",
		"sec\x00ret-1 \xff":             "[redacted] \uFFFD",
	} {
		if got := secrets.Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzStreamHidesWhatHideDoes(f *testing.F) {
	f.Add("a secret-1 b", uint8(1))
	f.Add("secret-1-longer secret-1-long secret-", uint8(3))
	f.Add("ssecret-1abababab", uint8(2))
	secrets := redact.New("secret-1", "secret-1-longer", "ababab")
	f.Fuzz(func(t *testing.T, text string, chunk uint8) {
		var out strings.Builder
		stream := secrets.Stream(&out)
		for rest := text; rest != ""; {
			n := min(int(chunk)+1, len(rest))
			if _, err := stream.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := stream.Close(); err != nil {
			t.Fatal(err)
		}
		if want := secrets.Hide(text); out.String() != want || strings.Contains(want, "secret-1") {
			t.Errorf("streamed %q, want %q without a secret", out.String(), want)
		}
	})
}
