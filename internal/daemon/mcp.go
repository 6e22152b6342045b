package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"sync"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/mcpserver"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// OperationChoices are what a command line asks of operations. An empty one leaves it to the config.
type OperationChoices struct {
	Runtime, Notify string
}

// Check returns an error if the choices cannot be kept to under cfg.
func (c OperationChoices) Check(cfg *config.Config) error {
	if c.Runtime != "" {
		if err := cfg.CheckAdapter(c.Runtime); err != nil {
			return err
		}
	}
	if err := cfg.CheckNotify(cmp.Or(c.Notify, cfg.Operations.Notify)); err != nil {
		return err
	}
	for _, spec := range integration.Specs(cfg) {
		if spec.Name != c.Notify || spec.CheckNotifier == nil {
			continue
		}
		if err := spec.CheckNotifier(cfg); err != nil {
			return &control.InvalidError{Text: err.Error()}
		}
	}
	return nil
}

// MCPOptions are the options of [ServeMCP].
type MCPOptions struct {
	Location      config.Location
	Config        *config.Config
	Name, Version string
	OperationChoices
	// Only keeps the server from being a node.
	Only bool
	// In and Out carry the protocol, and Log takes errors.
	In       io.Reader
	Out, Log io.Writer
}

// mcpSession is one client's use of the data directory.
type mcpSession struct {
	MCPOptions
	// opened is closed once app, and standIn unless it is Only, or else err are set.
	opened  chan struct{}
	app     *App
	standIn *standIn
	err     error

	mu      sync.Mutex
	current *config.Config
}

// ServeMCP answers an MCP client until it leaves or ctx ends. Work that is unfinished then stays for the next node.
func ServeMCP(ctx context.Context, opts MCPOptions) error {
	s := &mcpSession{MCPOptions: opts, opened: make(chan struct{}), current: opts.Config}
	ctx, leave := context.WithCancel(ctx)
	worked := make(chan error, 1)
	served := make(chan struct{})
	go func() { worked <- s.work(ctx, leave, served) }()
	err := mcpserver.Serve(ctx, opts.In, opts.Out, mcpserver.Options{
		Name: opts.Name, Version: opts.Version, Runtime: opts.Runtime, Notify: opts.Notify, Control: s.control,
		Reload: s.reload, Send: s.send,
	})
	leave()
	close(served)
	return errors.Join(err, <-worked)
}

// work opens the database while the client is already being answered, and keeps it open until served.
// It calls leave if the database is lost.
func (s *mcpSession) work(ctx context.Context, leave func(), served <-chan struct{}) (err error) {
	s.app, s.err = Open(context.WithoutCancel(ctx), s.Location, s.Config)
	if s.err != nil {
		close(s.opened)
		return s.err
	}
	if !s.Only {
		s.standIn, s.err = s.app.newStandIn(context.WithoutCancel(ctx), s.Log)
	}
	close(s.opened)
	err = s.err
	if s.standIn != nil {
		err = s.standIn.run(ctx)
	}
	if _, isLost := errors.AsType[*store.LostError](err); isLost {
		leave()
	}
	<-served
	return errors.Join(err, s.app.Close())
}

func (s *mcpSession) control(ctx context.Context) (*control.Service, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-s.opened:
	}
	if s.err != nil {
		return nil, s.err
	}
	return s.app.Control, s.app.store.CheckFile()
}

// reload lets a grant, a limit or a marketplace take effect without a restart of the user's client.
func (s *mcpSession) reload() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	cfg, err := s.Location.Load()
	if err != nil {
		return err
	}
	if cfg.Database != s.current.Database || (cfg.Path == "" && s.current.Path != "") {
		return errors.New("the config has gone or names another database; put it back, or restart the MCP server")
	}
	if !reflect.DeepEqual(cfg, s.current) {
		s.current = cfg
		s.app.secrets.Add(cfg.Secrets()...)
		s.app.Control.Reload(cfg)
		if s.standIn != nil {
			s.standIn.node.UseConfig(cfg)
		}
	}
	return nil
}

// send needs no node, and returns only once the message has arrived.
func (s *mcpSession) send(ctx context.Context, operationID, message string) error {
	s.mu.Lock()
	cfg := s.current
	s.mu.Unlock()
	to := cmp.Or(s.Notify, cfg.Operations.Notify)
	senders, err := s.app.noticeSenders(cfg, zap.NewNop())
	if err != nil {
		return err
	}
	if err := cfg.CheckNotify(to); err != nil {
		return err
	}
	message = s.app.secrets.Clean(message)
	return senders[store.Destination(to)](ctx, outbox.Delivery{
		Effect: store.Effect{TaskID: operationID, UUID: uuid.NewString(), Body: message},
		Event:  task.Event{TaskID: operationID, Kind: task.EventNotified, Text: message},
	})
}

// serveChannel is [node.Options.ServeChannel].
func (a *App) serveChannel(logger *zap.Logger) func(context.Context, string, io.ReadWriter) {
	return func(ctx context.Context, id string, conn io.ReadWriter) {
		if err := mcpserver.ServeOperation(ctx, conn, a.Control, id); err != nil {
			logger.Warn("an operation's channel has failed", zap.String("task", id), zap.Error(err))
		}
	}
}
