package project

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/registry/backtest"
)

// Backtest scores impact on the latest commits, at most limit of them. Since is a period
// for [control.ParseSince], or empty for any time. Progress is called after each commit.
func (c *Code) Backtest(
	ctx context.Context, since string, limit int, progress func(done, total int),
) (backtest.Report, error) {
	if limit < 1 {
		return backtest.Report{}, control.Invalid("the limit is %d; give 1 or more", limit)
	}
	options := backtest.Options{Limit: limit, Progress: progress}
	if since != "" {
		var err error
		if options.Since, err = control.ParseSince(since, time.Now()); err != nil {
			return backtest.Report{}, err
		}
	}
	report, err := backtest.Run(ctx, c.runner, c.head, options)
	if _, unreadable := errors.AsType[*git.Error](err); unreadable {
		return report, fmt.Errorf("%w; the old commits' files must be at hand, so if this is a partial clone, "+
			"use one that was made without --filter", err)
	}
	return report, err
}
