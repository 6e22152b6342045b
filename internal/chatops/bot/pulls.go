package bot

import (
	"context"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/stats"
)

func (b *Bot) pullStatus(ctx context.Context, c call) (chatops.Message, error) {
	pull, err := b.control.Pull(ctx, control.PullName{Text: c.name})
	return state("", pull), err
}

func (b *Bot) fixPull(ctx context.Context, c call) (chatops.Message, error) {
	pull, err := b.control.FixPull(ctx, control.PullName{Text: c.name}, c.by)
	return state("The repair is ordered.", pull), err
}

func (b *Bot) stats(ctx context.Context, c call) (chatops.Message, error) {
	found, err := stats.For(b.control).Stats(ctx, c.since, c.project)
	return chatops.Message{Body: found.String(), Monospace: true}, err
}
