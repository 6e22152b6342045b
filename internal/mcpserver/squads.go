package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/squads"
)

// No tool names a marketplace: only a person chooses where hooks may come from.
type squadParams struct {
	Squad string `json:"squad" jsonschema:"its name"`
}

type uninstallParams struct {
	squadParams
	Purge bool `json:"purge,omitempty" jsonschema:"also delete its operations and their reports"`
}

func (t *toolbox) addSquadTools() {
	add(t, tool{
		name: "swat_squad_browse", verb: "browse", readOnly: true, usesConfig: true,
		description: "List the squads of the marketplace.",
	},
		func(ctx context.Context, service *control.Service, _ none) (string, error) {
			offers, err := squads.For(service).BrowseSquads(ctx, "")
			if len(offers) == 0 {
				return "no squads available in marketplace", err
			}
			return asJSON(offers, err)
		})
	add(t, tool{
		name: "swat_squad_install", verb: "install", usesConfig: true,
		description: "Install a squad from the marketplace, with its skills and MCP servers. " +
			"Show the user the hooks, requests and prerequisites that it lists.",
	}, func(ctx context.Context, service *control.Service, p squadParams) (string, error) {
		receipt, err := squads.For(service).InstallSquad(ctx, p.Squad, "")
		return withNotes(p.Squad, "installed successfully", receipt.Notes()), err
	})
	add(t, tool{
		name: "swat_squad_update", verb: "update", usesConfig: true,
		description: "Update a squad and its dependencies. The user's own edits are kept.",
	},
		func(ctx context.Context, service *control.Service, p squadParams) (string, error) {
			receipt, err := squads.For(service).UpdateSquad(ctx, p.Squad, "")
			return withNotes(p.Squad, "updated to latest version", receipt.Notes()), err
		})
	add(t, tool{
		name: "swat_squad_uninstall", verb: "uninstall",
		description: "Uninstall a squad, with the skills that only it needs.",
	},
		func(ctx context.Context, service *control.Service, p uninstallParams) (string, error) {
			removal, err := squads.For(service).UninstallSquad(ctx, p.Squad, p.Purge)
			if p.Purge {
				return withNotes(p.Squad, "uninstalled (runtime data purged)", removal.Notes()), err
			}
			return withNotes(p.Squad, "uninstalled", removal.Notes()), err
		})
}

func withNotes(squad, done, notes string) string {
	return strings.TrimSpace(fmt.Sprintf("squad %q %s\n\n%s", squad, done, notes))
}
