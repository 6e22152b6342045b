package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/channel"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// operationStage is the engine's side of one stage of an operation.
type operationStage struct {
	*driver
	record store.Operation
	// report is nil unless the stage has judged the operation.
	report *string
	// program is this very one, which relays the channel.
	program string
	// servers are set while the squad's agent runs.
	servers *squad.Servers
}

// stepOperation takes the place of a worktree's stages, since an operation has none.
func (d *driver) stepOperation(ctx context.Context) (conclusion, error) {
	db, t := d.node.engine.store, &d.task
	o, err := db.Operation(ctx, t.ID)
	if errors.Is(err, store.ErrNotFound) {
		reason := because(squad.SquadMissing, "It was purged with its squad. Dispatch it anew.")
		return func(ctx context.Context, c *change, t *store.Task) error {
			return c.end(ctx, t, task.Failed, reason, reason.Text)
		}, nil
	}
	program, programErr := os.Executable()
	d.operation = &operationStage{driver: d, record: o, program: program}
	assignment, assignmentErr := d.assignment(ctx)
	if err := errors.Join(err, programErr, assignmentErr, os.MkdirAll(d.premises().dir(), 0o700)); err != nil {
		return nil, fmt.Errorf("prepare the operation: %w", err)
	}
	if err := d.operation.fetchFolders(ctx); err != nil {
		return nil, err
	}
	d.recovered = true
	taskFlow := d.node.opts.Flow(assignment)
	if t.Stage == stagePrepare {
		return func(ctx context.Context, c *change, t *store.Task) error {
			return d.operation.begin(ctx, c, t, taskFlow.First())
		}, nil
	}
	conclude, err := d.step(ctx, taskFlow)
	return func(ctx context.Context, c *change, t *store.Task) error {
		if err := d.operation.save(ctx, c, t); err != nil {
			return err
		}
		return conclude(ctx, c, t)
	}, err
}

func (s *operationStage) forFlow() squad.Means {
	own := squad.Server{Name: squad.OwnServer, Command: s.program, Args: []string{channel.Flag, s.channelFile()}}
	own.Definition = harness.Encode(harness.Server{Type: "stdio", Command: own.Command, Args: own.Args})
	return squad.Means{
		Operation: s.record.Public(s.task.Task), Library: squad.In(s.node.engine.home), Dir: s.premises().dir(), OwnServer: own,
		Earlier: s.earlier, Operate: s.operate,
		Assign: func(name string, references []squad.Reference) {
			s.record.Squad, s.record.References, s.record.DispatchedAt = name, references, s.node.engine.now()
		},
		Complete: func(summary, report string) { s.record.Summary, s.report = summary, &report },
	}
}

func (s *operationStage) earlier(ctx context.Context, name string, limit int) ([]squad.Operation, error) {
	stored, err := s.node.engine.store.CompletedOperations(ctx, name, limit)
	earlier := make([]squad.Operation, len(stored))
	for i, o := range stored {
		earlier[i] = o.Public(task.Task{Status: task.Succeeded})
	}
	return earlier, err
}

func (s *operationStage) begin(ctx context.Context, c *change, t *store.Task, firstStage string) error {
	err := c.record(ctx, t, task.EventStageFinished, "its folder is "+s.premises().dir())
	if t.Stage = firstStage; t.Progress.Started {
		return err
	}
	t.Progress.Started = true
	return errors.Join(err, c.record(ctx, t, task.EventStarted, ""))
}

// save stores what the stage has made of the operation. The caller saves t.
func (s *operationStage) save(ctx context.Context, c *change, t *store.Task) error {
	t.Project = cmp.Or(s.record.Squad, unclassified)
	s.record.Summary = c.secrets.Clean(s.record.Summary)
	if err := c.SaveOperation(ctx, s.record); err != nil || s.report == nil {
		return err
	}
	return c.SaveReport(ctx, t.ID, c.secrets.Clean(*s.report))
}

func (s *operationStage) channelFile() string { return s.premises().private("channel") }

// operate calls the squad's agent, with a channel to this node that lasts as long as the call.
func (s *operationStage) operate(ctx context.Context, call flow.AgentCall, servers squad.Servers) (agent.Result, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.channelFile()), 0o700), s.restoreReferences(ctx)); err != nil {
		return agent.Result{}, err
	}
	id := s.task.ID
	closeChannel, err := channel.Open(ctx, s.channelFile(), func(ctx context.Context, conn io.ReadWriter) { s.node.opts.ServeChannel(ctx, id, conn) })
	if err != nil {
		return agent.Result{}, err
	}
	defer closeChannel()
	s.servers = &servers
	defer func() { s.servers = nil }()
	return s.callAgent(ctx, call)
}

// restoreReferences gives each referenced operation whose folder has been deleted, or cannot leave its machine, one with its report.
func (s *operationStage) restoreReferences(ctx context.Context) error {
	for _, id := range s.record.Public(s.task.Task).Referenced() {
		path := filepath.Join(squad.OperationDir(s.node.engine.home, id), squad.ReportFile)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		report, err := s.node.engine.store.Report(ctx, id)
		if report != "" {
			err = atomicfile.Write(path, []byte(report))
		}
		if err != nil {
			return fmt.Errorf("restore the report of %s: %w", id, err)
		}
	}
	return nil
}

// equip gives the squad's agent its servers, and what the config grants it. It returns the
// variables to add. The classifier, like the agent of any other task, gets nothing.
func (s *operationStage) equip(cfg *config.Config, site *harness.Site, who *tenant) (variables []string) {
	if s == nil || s.servers == nil {
		return nil
	}
	grants, granted := cfg.Squads[s.record.Squad], cfg.Granted(s.record.Squad)
	readable := slices.Clone(grants.Read)
	for _, id := range s.record.Public(s.task.Task).Referenced() {
		readable = append(readable, squad.OperationDir(s.node.engine.home, id))
	}
	site.TrustAgentConfig, site.Opened = true, slices.Concat(readable, grants.Write)
	who.read, who.write = slices.Concat(who.read, readable, []string{s.program, s.channelFile()}), slices.Concat(who.write, grants.Write)
	who.frozen = []string{filepath.Join(s.premises().dir(), squad.CopyFolder)}
	for _, server := range s.servers.All {
		// A definition may come from a marketplace, so it opens no path: only a program on PATH.
		if server.Command != "" && filepath.Base(server.Command) == server.Command {
			who.programs = append(who.programs, server.Command)
		}
		if !s.servers.InFolder {
			site.MCPServers[server.Name] = expanded(server, granted)
		}
	}
	for name, value := range granted {
		variables = append(variables, name+"="+value)
	}
	return variables
}

// expanded does for a server what a runtime that reads its definition would.
func expanded(server squad.Server, granted config.Env) config.MCPServer {
	handed := config.MCPServer{Command: server.Command, URL: granted.Expand(cmp.Or(server.URL, server.HTTPURL)), Env: config.Env{}, Headers: config.Headers{}}
	for _, arg := range server.Args {
		handed.Args = append(handed.Args, granted.Expand(arg))
	}
	for name, value := range server.Env {
		handed.Env[name] = granted.Expand(value)
	}
	for name, value := range server.Headers {
		handed.Headers[name] = granted.Expand(value)
	}
	return handed
}

// withVariables returns an enclosure's run with further variables. Those of the runtime go before them.
func withVariables(run func(context.Context, proc.Spec) error, variables []string) func(context.Context, proc.Spec) error {
	return func(ctx context.Context, spec proc.Spec) error {
		spec.Env = slices.Concat(variables, spec.Env)
		return run(ctx, spec)
	}
}
