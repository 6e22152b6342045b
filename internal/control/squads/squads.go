package squads

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/squad"
)

func (s Service) library() squad.Library { return squad.In(s.core.Home()) }

func checkSquadName(name string) error {
	if err := squad.CheckName(name); err != nil {
		return control.Invalid("%v", err)
	}
	return nil
}

// Squads returns the squads that are installed, by name.
func (s Service) Squads(ctx context.Context) ([]squad.Installed, error) {
	return s.library().Squads(ctx)
}

// atMarketplace calls use with the marketplace at location, or with the config's marketplace if location is empty.
func (s Service) atMarketplace(ctx context.Context, location string, use func(*squad.Marketplace) error) error {
	if location != squad.BuiltIn {
		location = config.AnchorMarketplace(location)
	}
	market, err := squad.OpenMarketplace(ctx,
		cmp.Or(location, s.core.Config().Operations.Marketplace, squad.DefaultMarketplace), s.core.Workspaces().Git)
	if err != nil {
		return err
	}
	return errors.Join(use(market), market.Close())
}

// BrowseSquads returns the squads of a marketplace. An empty marketplace means the one in the config.
func (s Service) BrowseSquads(ctx context.Context, marketplace string) (offers []squad.Offer, err error) {
	err = s.atMarketplace(ctx, marketplace, func(market *squad.Marketplace) (err error) {
		offers, err = s.library().Browse(ctx, market)
		return err
	})
	return offers, err
}

// InstallSquad installs a squad with its dependencies. If no marketplace is named,
// a squad that OpenSwarm ships comes from the built-in marketplace, and any other squad from the config's marketplace.
func (s Service) InstallSquad(ctx context.Context, name, marketplace string) (receipt squad.Receipt, err error) {
	if err := checkSquadName(name); err != nil {
		return receipt, err
	}
	if marketplace == "" && squad.IsShipped(name) {
		marketplace = squad.BuiltIn
	}
	err = s.atMarketplace(ctx, marketplace, func(market *squad.Marketplace) (err error) {
		receipt, err = s.library().Install(ctx, market, name)
		return err
	})
	return receipt, err
}

// UpdateSquad updates a squad from a marketplace: by default, the marketplace that it came from.
func (s Service) UpdateSquad(ctx context.Context, name, marketplace string) (receipt squad.Receipt, err error) {
	if err := checkSquadName(name); err != nil {
		return receipt, err
	}
	origin, err := s.library().OriginOf(ctx, name)
	if err != nil {
		return receipt, err
	}
	err = s.atMarketplace(ctx, cmp.Or(marketplace, origin.Marketplace), func(market *squad.Marketplace) (err error) {
		receipt, err = s.library().Update(ctx, market, name)
		return err
	})
	return receipt, err
}

// UninstallSquad removes a squad and, with purge, its operations' records, reports and folders.
func (s Service) UninstallSquad(ctx context.Context, name string, purge bool) (squad.Removal, error) {
	if err := checkSquadName(name); err != nil {
		return squad.Removal{}, err
	}
	var purged []string
	if purge {
		var err error
		purged, err = operation.Purge(ctx, s.core.Engine(), name)
		// The rows of these operations are gone, so each folder is removed whatever else has failed.
		for _, id := range purged {
			err = errors.Join(err, safefs.RemoveAll(squad.OperationDir(s.core.Home(), id)))
		}
		if err != nil {
			return squad.Removal{}, err
		}
	}
	removal, err := s.library().Uninstall(ctx, name)
	removal.Purged = purge
	if len(purged) > 0 && errors.Is(err, squad.ErrNotInstalled) {
		return removal, nil // only its operations were left
	}
	return removal, err
}

// NewSquad starts a squad for a person to fill in, and returns the path of its manifest.
func (s Service) NewSquad(ctx context.Context, name string) (string, error) {
	if err := checkSquadName(name); err != nil {
		return "", err
	}
	return s.library().Create(ctx, name)
}
