// Package notify brings an operation's messages to the user's desktop, or to their OpenClaw.
// Each of its couriers sends the Body of an effect.
package notify

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	timeout           = 10 * time.Second
	maxComplaintBytes = 1000
)

// Desktop returns the courier for notify-send or, on macOS, osascript. A failure is
// final: a machine without a desktop would only pile messages up.
func Desktop(runner *proc.Runner, env config.Env) engine.Courier {
	return func(ctx context.Context, delivery engine.Delivery) error {
		complaints := proc.NewCapture(maxComplaintBytes)
		err := runner.Run(ctx, proc.Spec{
			Argv:   desktopCommand(strings.TrimSpace("OpenSwarm "+delivery.TaskID), delivery.Body),
			Env:    env.ForChild("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
			Stderr: complaints, Timeout: timeout,
		})
		if err == nil {
			return nil
		}
		text := fmt.Sprintf("the desktop cannot be notified (%s); install notify-send, or choose openclaw or discord with --notify or operations.notify",
			strings.TrimSpace(fmt.Sprintf("%v %s", err, complaints)))
		return &engine.DeliveryError{Reason: task.Reason{Text: text}, Final: true}
	}
}

func desktopCommand(title, message string) []string {
	if runtime.GOOS == "darwin" {
		return []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", title, message}
	}
	// notify-send reads backslash escapes, and the desktop reads markup.
	return []string{"notify-send", "--", title, strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(message)}
}
