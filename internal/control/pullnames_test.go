package control_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

func TestTheSameNameOnTwoHostsIsTwoRepositories(t *testing.T) {
	t.Parallel()
	ctx, home := t.Context(), t.TempDir()
	db, err := store.Open(ctx, home, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for _, name := range []string{"acme/api", "forge:acme/api", "forge:acme/web"} {
		err := db.Update(ctx, func(tx *store.Tx) error {
			if err := tx.SaveRepository(ctx, prstate.Repository{Name: name, Path: "/src/" + name}); err != nil {
				return err
			}
			return tx.EditPull(ctx, prstate.IDOf(name, 7), func(p *prstate.Pull) { p.State = prstate.Open })
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	service := control.New(db, engine.New(db, home, redact.New()), nil, home, config.Location{}.WithoutFiles())
	for name, want := range map[control.PullName]string{
		{Text: "acme/api#7"}:                       "acme/api#7",
		{Text: "Forge:Acme/API#7"}:                 "forge:acme/api#7",
		{Text: "Acme/Web#7"}:                       "forge:acme/web#7",
		{Text: "7", Path: "/src/forge:acme/api/x"}: "forge:acme/api#7",
		{Text: "7"}:                                "say which repository",
		{Text: "me/web#7"}:                         "me/web#7 is not being watched",
	} {
		pull, err := service.Pull(ctx, name)
		got := fmt.Sprintf("%s#%d", pull.Repository, pull.Number)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%+v: got %q, want %q", name, got, want)
		}
	}
}
