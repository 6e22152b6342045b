package bot

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
)

// state returns a message that shows the control service's own wording in a code block.
// The block keeps a cron expression as it is, also for whoever copies it.
func state(head string, described fmt.Stringer) chatops.Message {
	return chatops.Message{Head: head, Body: asTyped(described.String()), Monospace: true}
}

func (b *Bot) status(ctx context.Context, _ call) (chatops.Message, error) {
	status, err := b.control.Status(ctx)
	return state("", status), err
}

func (b *Bot) autoStatus(ctx context.Context, _ call) (chatops.Message, error) {
	status, err := b.control.Status(ctx)
	return state("", status.Auto), err
}

func (b *Bot) startAuto(ctx context.Context, c call) (chatops.Message, error) {
	status, err := b.control.StartAuto(ctx, c.cron, c.pair)
	return state("Autonomous mode is on.", status.Auto), err
}

func (b *Bot) stopAuto(ctx context.Context, _ call) (chatops.Message, error) {
	status, err := b.control.StopAuto(ctx)
	return state("Autonomous mode is stopped. Runs that have begun go on.", status.Auto), err
}

func (b *Bot) pauseAuto(ctx context.Context, c call) (chatops.Message, error) {
	status, err := b.control.PauseAuto(ctx, c.project)
	return state("Paused. Runs that have begun go on.", status), err
}

func (b *Bot) resumeAuto(ctx context.Context, c call) (chatops.Message, error) {
	status, err := b.control.ResumeAuto(ctx, c.project)
	return state("Resumed.", status), err
}

func (b *Bot) runAuto(ctx context.Context, _ call) (chatops.Message, error) {
	_, err := b.control.RequestHeartbeat(ctx)
	return chatops.Message{Head: "A heartbeat is looking for work now."}, err
}

func setAutoApprove(on bool) action {
	return func(b *Bot, ctx context.Context, _ call) (chatops.Message, error) {
		status, err := b.control.SetAutoApprove(ctx, on)
		return state("", status.Auto), err
	}
}

func (b *Bot) turboStatus(ctx context.Context, _ call) (chatops.Message, error) {
	status, err := b.control.Status(ctx)
	return chatops.Message{Head: b.line(status.Turbo.String())}, err
}

func setTurbo(on bool) action {
	return func(b *Bot, ctx context.Context, _ call) (chatops.Message, error) {
		status, err := b.control.SetTurbo(ctx, on)
		return chatops.Message{Head: b.line(status.Turbo.String())}, err
	}
}

func (b *Bot) reload(ctx context.Context, _ call) (chatops.Message, error) {
	reloaded, err := control.ReloadDaemon(ctx, b.control.Home())
	return state("", reloaded), err
}
