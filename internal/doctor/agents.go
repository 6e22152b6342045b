package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/sandbox"
)

const maxQuoted = 300

var errNoSandbox = errors.New("there is no sandbox")

func (e *exam) agentChecks() (checks []check) {
	adapters := e.cfg.AdaptersInUse()
	for squad := range e.cfg.Squads {
		adapters = append(adapters, e.cfg.ResolveOperationRoles(squad, "").Worker.Adapter)
	}
	adapters = append(adapters, cmp.Or(e.cfg.Operations.Adapter, adapters[0]))
	slices.Sort(adapters)
	for _, adapter := range slices.Compact(adapters) {
		subject := "agent"
		if adapter != "" {
			subject += " " + adapter
		}
		checks = append(checks, check{subject, func(ctx context.Context, n *notes) { e.checkAgent(ctx, n, adapter) }})
	}
	return checks
}

func (e *exam) checkAgent(ctx context.Context, n *notes, adapter string) {
	if err := e.cfg.CheckAdapter(adapter); err != nil {
		n.Fail("nothing can do the work", err.Error())
		return
	}
	account, settingsErr := runtimes.New(adapter, e.cfg, harness.Site{Env: e.cfg.AgentEnv()}).Account()
	if adapter == config.AdapterCommand { // it may do anything when it is started
		if path, err := proc.Find(proc.Spec{Argv: e.cfg.Adapters.Command.Argv}); err != nil {
			n.Fail(err.Error(), "install it and make it executable, or correct adapters.command.argv")
		} else {
			n.Pass(path + "; behind the gateway: " + cmp.Or(account.Payer, "no provider"))
		}
		return
	}

	version, hint, err := e.askForVersion(ctx, adapter)
	switch name := account.Program.Name; {
	case errors.Is(err, errNoSandbox):
		n.Skip(name + " is not started without a sandbox")
	case err != nil:
		n.Fail(fmt.Sprintf("%s does not start: %v", name, err), hint+" "+account.Program.InstallAdvice())
	case settingsErr != nil:
		n.Fail(fmt.Sprintf("its settings cannot be read: %v", settingsErr), "correct or remove that file")
	case account.Payer == "":
		n.Fail(name+" has no login or key that it may use",
			fmt.Sprintf("%s If you have set adapters.%s.billing, it says which of the two counts.", account.Remedy, adapter))
	case account.Doubt != "":
		n.Warn(version+", but "+account.Doubt, account.Remedy)
	default:
		n.Pass(version + ", paid by " + account.Payer)
	}
}

// askForVersion starts an agent as a task would, but with an empty home and no credentials.
// hint, for a failure, says what the sandbox may have had to do with it.
func (e *exam) askForVersion(ctx context.Context, program string) (version, hint string, err error) {
	scratch, err := os.MkdirTemp("", "openswarm-")
	if err != nil {
		return "", "", err
	}
	defer func() { err = errors.Join(err, safefs.RemoveAll(scratch)) }()

	run, explain := e.runner.Run, func(string) string { return "" }
	env := config.Env{"HOME": scratch}.ForChild()
	box, err := confinement.Sandbox(e.cfg)
	if err != nil {
		return "", "", errNoSandbox
	}
	if box != nil {
		cell := box.Cell(e.runner, sandbox.Policy{
			Read: e.cfg.Sandbox.Read, Write: []string{scratch}, Hidden: append(e.cfg.Files(), e.location.Home),
			Home: filepath.Join(scratch, "home"), Tmp: filepath.Join(scratch, "tmp"), Cache: filepath.Join(scratch, "cache"),
			Network: confinement.Network(e.cfg, config.NetworkGrants{}),
		})
		run, explain, env = cell.Run, cell.Explain, nil // it needs to know the real home, which it then replaces
	}
	said, complaints := proc.NewCapture(harness.MaxComplaintBytes), proc.NewCapture(harness.MaxComplaintBytes)
	err = run(ctx, proc.Spec{
		Argv: []string{program, "--version"}, Dir: scratch, Env: append(e.cfg.Env.ForChild(), env...),
		Stdout: said, Stderr: complaints,
	})
	if complaint := complaints.String(); err != nil && complaint != "" {
		return "", explain(complaint), fmt.Errorf("%w: %s", err, markdown.Line(complaint, maxQuoted))
	}
	first, _, _ := strings.Cut(strings.TrimSpace(said.String()), "\n")
	return strings.TrimSuffix(markdown.Line(first, maxQuoted), "."), "", err
}
