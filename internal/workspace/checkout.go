package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Checkout is a user's own clone. OpenSwarm reads it, and writes nothing there
// but a finished task's branch.
type Checkout struct {
	Path string
	// Origin is the address of the remote "origin" as the user wrote it. It is
	// empty if there is none.
	Origin string

	fetchURL, pushURL string
	author, email     string
}

// inCheckout runs git as the user would in their own clone.
func (m *Manager) inCheckout(ctx context.Context, path string, args ...string) (string, error) {
	return m.git(ctx, invocation{options: []string{"-C", path}, args: args, userConfig: true})
}

// Inspect reads the settings of the checkout at path.
func (m *Manager) Inspect(ctx context.Context, path string) (Checkout, error) {
	settings, err := m.inCheckout(ctx, path, "config", "-z", "--get-regexp", `^(remote\.origin\.(url|pushurl)|user\.(name|email))$`)
	if err != nil && !exitedWith(err, 1) { // 1: none of them is set
		return Checkout{}, refusal(ctx, err, "cannot read the repository at %s", path)
	}
	c := Checkout{Path: path, author: "OpenSwarm", email: "openswarm@localhost"}
	for _, setting := range splitNUL(settings) {
		switch name, value, _ := strings.Cut(setting, "\n"); name {
		case "remote.origin.url":
			c.Origin = cmp.Or(c.Origin, value)
		case "remote.origin.pushurl":
			c.pushURL = value
		case "user.name":
			c.author = cmp.Or(value, c.author)
		case "user.email":
			c.email = cmp.Or(value, c.email)
		}
	}
	if c.Origin == "" {
		c.fetchURL = path
		return c, nil
	}

	// Asking git applies the checkout's insteadOf rules, which the mirror lacks.
	if c.fetchURL, err = m.inCheckout(ctx, path, "remote", "get-url", "origin"); err != nil {
		return Checkout{}, err
	}
	if c.pushURL, err = m.inCheckout(ctx, path, "remote", "get-url", "--push", "origin"); err != nil {
		return Checkout{}, err
	}
	c.fetchURL, c.pushURL = c.anchor(c.fetchURL), c.anchor(c.pushURL)
	return c, nil
}

// anchor makes an address that is a relative path independent of the directory.
func (c Checkout) anchor(address string) string {
	if isLocal(address) && !filepath.IsAbs(address) && !strings.HasPrefix(address, "~") {
		return filepath.Join(c.Path, address)
	}
	return address
}

// isLocal follows git: an address with a colon before any slash names a host.
func isLocal(address string) bool {
	beforeSlash, _, _ := strings.Cut(address, "/")
	return !strings.Contains(beforeSlash, ":")
}

// Head is what a checkout has checked out.
type Head struct {
	Commit string
	// Dirty says that there are uncommitted changes.
	Dirty bool
}

// Head returns the state of the checkout at path.
func (m *Manager) Head(ctx context.Context, path string) (Head, error) {
	status, err := m.inCheckout(ctx, path, "status", "--porcelain=v2", "--branch", "--no-ahead-behind")
	if err != nil {
		return Head{}, refusal(ctx, err, "cannot read the repository at %s", path)
	}
	var head Head
	for line := range strings.Lines(status) {
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			head.Commit = strings.TrimSpace(commit)
		}
		head.Dirty = head.Dirty || !strings.HasPrefix(line, "#")
	}
	if head.Commit == "(initial)" {
		return Head{}, &RefusedError{Reason: path + " has no commits yet; commit something first"}
	}
	return head, nil
}

// Unpushed counts the commits of the checkout's HEAD that its origin is not known to have.
func (m *Manager) Unpushed(ctx context.Context, path string) (int, error) {
	count, err := m.inCheckout(ctx, path, "rev-list", "--count", "HEAD", "--not", "--remotes=origin")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// RefusedError is a failure that trying again will not mend: a person must act.
type RefusedError struct {
	Reason string
}

func (e *RefusedError) Error() string { return e.Reason }

func refusal(ctx context.Context, cause error, format string, args ...any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &RefusedError{Reason: fmt.Sprintf(format, args...) + ": " + cause.Error()}
}
