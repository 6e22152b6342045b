package engine

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
)

// Assignment is what a task's flow is chosen and made from, anew for each stage.
type Assignment struct {
	Task    store.Task
	Project config.Project
	Cast    config.Cast
}

func (d *driver) assignment() Assignment {
	return Assignment{Task: d.task, Project: d.project, Cast: d.cast}
}
