package claude_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/agent"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// wantFailure demands a failure of this kind whose message has the words.
func wantFailure(t *testing.T, err error, kind agent.FailureKind, words string) *agent.Failure {
	t.Helper()
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want a failure of kind %s that says %q", err, kind, words)
	}
	return failure
}
