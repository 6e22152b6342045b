package channel_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/openswarm/openswarm/internal/channel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOnlyTheTokenOpensAChannelAndOnlyWhileItLasts(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "channel")
	_, closeAll, err := channel.Open(t.Context(), file, func(_ context.Context, conn io.ReadWriter) {
		_, _ = io.Copy(conn, conn)
	})
	if err != nil {
		t.Fatal(err)
	}
	echo := func(file string) (string, error) {
		var echoed strings.Builder
		err := channel.Relay(t.Context(), file, strings.NewReader("Hello."), &echoed)
		return echoed.String(), err
	}
	for range 40 { // more than it takes at once
		if echoed, err := echo(file); echoed != "Hello." || err != nil {
			t.Fatalf("got %q and %v, want the echo", echoed, err)
		}
	}

	content, _ := os.ReadFile(file)
	if err := os.WriteFile(file+".wrong", []byte(strings.ToLower(string(content))), 0o600); err != nil {
		t.Fatal(err)
	}
	if echoed, _ := echo(file + ".wrong"); echoed != "" {
		t.Errorf("a wrong token got %q", echoed)
	}
	closeAll()
	if _, err := echo(file); err == nil || !strings.Contains(err.Error(), "channel is closed") {
		t.Errorf("got %v, want it to be closed", err)
	}
}
