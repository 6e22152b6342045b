// Package desktop is the notifier for the user's desktop.
package desktop

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	name              = "desktop"
	timeout           = 10 * time.Second
	maxComplaintBytes = 1000
)

// Spec returns the entry for the desktop in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{Name: name, Title: "The desktop", OpenNotifier: open}
}

// open returns the sender for notify-send or, on macOS, osascript. A failure is
// final: a machine without a desktop would only pile messages up.
func open(deps integration.Deps) outbox.Sender {
	runner, env := proc.NewRunner("notify", deps.Secrets), deps.Config.Env
	others := slices.DeleteFunc(deps.Config.NotifyChoices(), func(choice string) bool { return choice == name })
	return func(ctx context.Context, delivery outbox.Delivery) error {
		complaints := proc.NewCapture(maxComplaintBytes)
		err := runner.Run(ctx, proc.Spec{
			Argv:   desktopCommand(strings.TrimSpace("OpenSwarm "+delivery.TaskID), delivery.Body),
			Env:    env.ForChild("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
			Stderr: complaints, Timeout: timeout,
		})
		if err == nil {
			return nil
		}
		text := fmt.Sprintf(
			"the desktop cannot be notified (%s); install notify-send, or choose %s with --notify or operations.notify",
			strings.TrimSpace(fmt.Sprintf("%v %s", err, complaints)), config.Alternatives(others))
		return &outbox.Error{Reason: task.Reason{Text: text}, Final: true}
	}
}

func desktopCommand(title, message string) []string {
	if runtime.GOOS == "darwin" {
		return []string{
			"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)",
			"-e", "end run", title, message,
		}
	}
	// notify-send reads backslash escapes, and the desktop reads markup.
	escape := strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;")
	return []string{"notify-send", "--", title, escape.Replace(message)}
}
