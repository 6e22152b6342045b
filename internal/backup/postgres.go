package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

const (
	dumpName          = "openswarm.dump"
	maxComplaintBytes = 4 << 10
)

// dump has PostgreSQL's own program write the database to a file.
func dump(ctx context.Context, cfg *config.Config, to string) error {
	address, err := url.Parse(cfg.Database.URL)
	if err != nil {
		return errors.New(cfg.Database.Problem())
	}
	env := cfg.Env.ForChild()
	for name, value := range cfg.Env {
		if strings.HasPrefix(name, "PG") {
			env = append(env, name+"="+value)
		}
	}
	// Any user of the machine can read a process's arguments.
	options := address.Query()
	if inUser, _ := address.User.Password(); inUser != "" || options.Has("password") {
		env = append(env, "PGPASSWORD="+cmp.Or(options.Get("password"), inUser))
	}
	options.Del("password")
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	address.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20") // libpq takes a plus for a plus

	complaints := proc.NewCapture(maxComplaintBytes)
	err = proc.NewRunner("control", redact.New(cfg.Secrets()...)).Run(ctx, proc.Spec{
		Argv: []string{"pg_dump", "--format=custom", "--no-password", "--file=" + to, "--dbname=" + address.String()},
		Env:  env, Stderr: complaints,
	})
	if err != nil {
		return fmt.Errorf("%s; a backup of PostgreSQL needs a pg_dump that is no older than the server",
			cmp.Or(strings.TrimSpace(complaints.String()), err.Error()))
	}
	return nil
}
