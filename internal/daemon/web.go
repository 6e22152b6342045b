package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/web"
)

const anyLocalPort = "127.0.0.1:0"

// addressFile says where the daemon's dashboard is.
func (a *App) addressFile() string { return filepath.Join(a.location.Home, "web", "address") }

func (a *App) access() (web.Access, error) {
	access, err := web.OpenAccess(a.location.Home, a.config.Web.Token, a.config.Web.Names())
	a.secrets.Add(access.Token())
	return access, err
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

// reachable returns the address at which a browser on this machine finds a listener.
func reachable(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(address.Port))
	}
	return listener.Addr().String()
}

// listenForWeb fails if an address that was asked for is busy. A port that nobody
// chose is no reason to leave a night's work undone, so then it takes another.
func (d *daemon) listenForWeb(ctx context.Context) (net.Listener, error) {
	listener, err := listen(ctx, cmp.Or(d.config.Web.Listen, config.DefaultListen))
	if errors.Is(err, syscall.EADDRINUSE) && d.config.Web.Listen == "" {
		d.logger.Warn("another program has the dashboard's usual address, " + config.DefaultListen +
			", so it takes a free port; set web.listen to choose one")
		listener, err = listen(ctx, anyLocalPort)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; free that address, or change web.listen", err)
	}
	if _, err := d.access(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	d.logger.Info("serving the dashboard; `openswarm dash` opens it", zap.Stringer("address", listener.Addr()))
	return listener, os.WriteFile(d.addressFile(), []byte(reachable(listener)), 0o600)
}

func (a *App) serveWeb(ctx context.Context, listener net.Listener, logger *zap.Logger) error {
	access, err := a.access()
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	reader, err := store.OpenReader(a.location.Home, a.config.Database.URL)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	err = web.Serve(ctx, listener, web.Options{
		Control: a.Control.ReadingFrom(reader.Store), Access: access, Version: reader.Version, Logger: logger,
	})
	return errors.Join(err, reader.Close())
}

// DashboardLink returns a link that lets a browser into the daemon's dashboard, or "" if no daemon runs.
func (a *App) DashboardLink() (string, error) {
	if presence.In(a.location.Home).Daemon().PID == 0 {
		return "", nil
	}
	address, err := os.ReadFile(a.addressFile())
	if err != nil {
		return "", fmt.Errorf("the daemon serves no dashboard, so it may be an older one; restart it: %w", err)
	}
	access, err := a.access()
	if err != nil {
		return "", err
	}
	return access.Link(string(address))
}

// ServeDashboard stands in for the daemon's until ctx ends, and tells ready its link.
// It takes a free port, so that it is not in the way of a daemon that starts.
func (a *App) ServeDashboard(ctx context.Context, log io.Writer, ready func(link string)) error {
	access, err := a.access()
	if err != nil {
		return err
	}
	listener, err := listen(ctx, anyLocalPort)
	if err != nil {
		return err
	}
	link, err := access.Link(reachable(listener))
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	go ready(link)
	return a.serveWeb(ctx, listener, newLogger(io.Discard, log, logStyle{}, a.secrets))
}
