package mcpserver

import (
	"context"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
)

type scheduleParams struct {
	dispatchParams
	Cron      string `json:"cron"                jsonschema:"minute, hour, day of month, month and weekday; the day and the weekday must both match"`
	Timezone  string `json:"timezone,omitempty"  jsonschema:"such as Europe/Berlin; UTC unless given"`
	Immediate bool   `json:"immediate,omitempty" jsonschema:"also dispatch it now"`
}

type idParams struct {
	ID string `json:"id"`
}

// generation is one of SWAT's two sets of names for the same three tools.
type generation struct {
	create, list, remove string
	// noun is the word that the tools use for a schedule, and kind is its type in JSON.
	noun, kind string
	// remark ends each description.
	remark string
}

func (t *toolbox) addScheduleTools() {
	t.addGeneration(generation{
		create: "swat_schedule_create", list: "swat_schedules", remove: "swat_schedule_delete", noun: "schedule",
	})
	t.addGeneration(generation{
		create: "swat_intake_create", list: "swat_intake_list", remove: "swat_intake_delete", noun: "intake entry",
		kind:   squad.Recurring,
		remark: " This is another name for the swat_schedule tool.",
	})
}

func (t *toolbox) addGeneration(g generation) {
	add(t, tool{
		name: g.create, verb: "create", usesConfig: true,
		description: "Dispatch an operation again and again." + g.remark,
	},
		func(ctx context.Context, service *control.Service, p scheduleParams) (string, error) {
			schedule, err := squads.For(service).AddSquadSchedule(ctx, squads.NewSquadSchedule{
				Request: t.request(p.dispatchParams), Cron: p.Cron, Timezone: p.Timezone, Immediate: p.Immediate,
			})
			schedule.Type = g.kind
			return asJSON(schedule, err)
		})
	add(t, tool{
		name: g.list, verb: "list", readOnly: true,
		description: "List the schedules of operations, the next to fire first." + g.remark,
	},
		func(ctx context.Context, service *control.Service, _ none) (string, error) {
			schedules, err := squads.For(service).SquadSchedules(ctx)
			for i := range schedules {
				schedules[i].Type = g.kind
			}
			return asJSON(schedules, err)
		})
	add(t, tool{name: g.remove, verb: "delete", description: "Delete a schedule of operations." + g.remark},
		func(ctx context.Context, service *control.Service, p idParams) (string, error) {
			return g.noun + " " + p.ID + " deleted", squads.For(service).RemoveSquadSchedule(ctx, p.ID)
		})
}
