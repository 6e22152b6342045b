package squads

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
)

// Imported is what has been taken over from SWAT.
type Imported struct {
	// Blueprints are squads, skills and MCP servers, by their path.
	Blueprints []string `json:"blueprints"`
	Schedules  []string `json:"schedules"`
	Operations int      `json:"operations"`
	// Present counts what was here already, and stays as it is.
	Present int `json:"present"`
	// Kept are the blueprints among what Present counts.
	Kept []string `json:"kept"`
	// Problems has all that was left out, or cannot work yet.
	Problems []string `json:"problems"`
}

func (i Imported) String() string {
	lines := []string{
		fmt.Sprintf("Imported squads, skills and MCP servers: %d; schedules: %d; operations: %d.", len(i.Blueprints),
			len(i.Schedules), i.Operations),
	}
	if i.Present > 0 {
		lines = append(lines,
			strings.TrimSpace(fmt.Sprintf("Here already, and left as they are: %d. %s", i.Present,
				strings.Join(i.Kept, ", "))))
	}
	if len(i.Schedules) > 0 {
		lines = append(lines, "SWAT keeps its own schedules. Stop using it, or each will fire twice.")
	}
	for _, problem := range i.Problems {
		lines = append(lines, "Problem: "+problem)
	}
	return strings.Join(lines, "\n")
}

// ImportSWAT copies the squads, skills, schedules and history in SWAT's data directory.
// It changes nothing there, and replaces nothing here, so it can be repeated.
func (s Service) ImportSWAT(ctx context.Context, dir string) (Imported, error) {
	swat, imported := squad.SWAT{Dir: dir}, Imported{
		Blueprints: []string{}, Schedules: []string{}, Kept: []string{}, Problems: []string{},
	}
	if err := swat.Check(); err != nil {
		return imported, control.Invalid("%v", err)
	}
	taken, present, err := s.library().Adopt(ctx, swat.Blueprints())
	if err != nil {
		return imported, err
	}
	imported.Blueprints, imported.Kept, imported.Present = append(imported.Blueprints, taken...), append(imported.Kept,
		present...), len(present)
	squads, err := s.Squads(ctx)
	for _, installed := range squads {
		if installed.Problem != "" {
			imported.Problems = append(imported.Problems, installed.Problem)
		}
	}
	if err != nil {
		return imported, err
	}
	if err := s.importSchedules(ctx, swat, &imported); err != nil {
		return imported, err
	}
	err = s.importHistory(ctx, swat, &imported)
	return imported, err
}

func (s Service) importSchedules(ctx context.Context, swat squad.SWAT, imported *Imported) error {
	schedules, problems := swat.Schedules()
	for _, theirs := range schedules {
		name := strings.ToLower(theirs.ID)
		if _, err := s.core.Store().Schedule(ctx, name); err == nil {
			imported.Present++
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		} else if err := s.importSchedule(ctx, name, theirs); err != nil {
			problems = append(problems, fmt.Errorf("the schedule %s: %w", name, err))
		} else {
			imported.Schedules = append(imported.Schedules, name)
		}
	}
	for _, problem := range problems {
		imported.Problems = append(imported.Problems, problem.Error())
	}
	return nil
}

// importSchedule imports a schedule without making up for missed firings: SWAT may not have run for months.
func (s Service) importSchedule(ctx context.Context, name string, theirs squad.Schedule) error {
	if !control.ScheduleName.MatchString(name) {
		return errors.New("its id is not usable; give it one of letters and digits")
	}
	request, err := s.checkRequest(ctx, squad.Request{Brief: theirs.Brief, Details: theirs.Details})
	if err != nil {
		return err
	}
	schedule, err := NewSquadSchedule{Request: request, Cron: theirs.Cron, Timezone: theirs.Timezone}.stored(name)
	if err != nil {
		return err
	}
	schedule.Paused = !theirs.Enabled
	schedule.Operation.CreatedAt, schedule.Operation.FiredAt = theirs.CreatedAt, theirs.LastRun
	_, err = scheduler.SchedulesOf(s.core.Engine()).Add(ctx, schedule, config.Project{}, false)
	return err
}

func (s Service) importHistory(ctx context.Context, swat squad.SWAT, imported *Imported) error {
	for _, past := range swat.History() {
		if _, err := s.core.Store().Task(ctx, past.ID); err == nil {
			imported.Present++
			continue
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if err := past.CopyTo(squad.OperationDir(s.core.Home(), past.ID)); err != nil {
			imported.Problems = append(imported.Problems, fmt.Sprintf("the operation %s: %v", past.ID, err))
			continue
		}
		o, report := past.Read()
		if err := operation.Import(ctx, s.core.Engine(), o, report); err != nil {
			return err
		}
		imported.Operations++
	}
	return nil
}
