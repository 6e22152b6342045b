package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Checkout is a user's own clone. OpenSwarm reads it, and writes nothing there
// but a finished task's branch.
type Checkout struct {
	Path string
	// Origin has the address of the remote "origin" as the user wrote it, and as
	// git rewrites it. It is empty if there is none.
	Origin []string
	// Identity is the user's, or OpenSwarm's own where they have set none.
	Identity Identity

	fetchURL, pushURL string
	// These are lists of settings, as [settingsEnv] takes them. By transport the user's git
	// gets into origin, by routes it finds submodules, and by authorship it makes a commit.
	transport, routes, authorship []string
	// signs says that the user has each commit signed.
	signs bool
	// ignores has the patterns that the user ignores outside the repository's own files.
	ignores string
	// partial says that it lacks the content of older commits.
	partial bool
	// standIn says that the project has only an address, so that all goes to its origin.
	standIn bool
}

// Identity is who a commit is by.
type Identity struct {
	Name, Email string
}

// OwnIdentity is for where the user has none.
func OwnIdentity() Identity { return Identity{Name: "OpenSwarm", Email: "openswarm@localhost"} }

// GitConfig returns the identity as a section of a config file.
func (i Identity) GitConfig() string {
	return "[user]\n\tname = " + configValue(i.Name) + "\n\temail = " + configValue(i.Email) + "\n"
}

// settingsInUse matches the settings that [Manager.Inspect] reads.
const settingsInUse = `^(remote\.origin\.(url|promisor|lfsurl|lfspushurl)|user\.(name|email|signingkey)|commit\.gpgsign|core\.(excludesfile|sshcommand)|` +
	`extensions\.objectformat|(credential|http|ssh|lfs|url|protocol|submodule|author|committer|gpg)\..*)$`

// inCheckout runs git as the user would in their own clone.
func (m *Manager) inCheckout(ctx context.Context, path string, args ...string) (string, error) {
	return m.git(ctx, invocation{options: []string{"-C", path}, args: args, userConfig: true})
}

// Inspect reads the settings of the checkout at path, which may also be the address of a project without one.
func (m *Manager) Inspect(ctx context.Context, path string) (Checkout, error) {
	if !isAddress(path) {
		return m.inspect(ctx, path)
	}
	dir, err := m.standInFor(path)
	if err != nil {
		return Checkout{}, err
	}
	checkout, err := m.inspect(ctx, dir)
	checkout.standIn = true
	return checkout, err
}

func (m *Manager) inspect(ctx context.Context, path string) (Checkout, error) {
	settings, err := m.inCheckout(ctx, path, "config", "-z", "--get-regexp", settingsInUse)
	if err != nil && !answeredNo(err) {
		return Checkout{}, refusal(ctx, err, "cannot read the repository at %s", path)
	}
	c := Checkout{Path: path, fetchURL: path, Identity: OwnIdentity()}
	// The settings include the user's global ones, which git would add to these lists a second time.
	c.transport = []string{"credential.helper\n", "http.extraheader\n"}
	var excludesFile string
	for _, setting := range splitNUL(settings) {
		switch name, value, hasValue := strings.Cut(setting, "\n"); name {
		case "remote.origin.url":
			c.Origin = append(c.Origin, value)[:1]
		case "remote.origin.promisor":
			c.partial = true
		case "user.name":
			c.Identity.Name = cmp.Or(value, c.Identity.Name)
		case "user.email":
			c.Identity.Email = cmp.Or(value, c.Identity.Email)
		case "commit.gpgsign":
			c.signs = !hasValue || (value != "" && !isOff(value))
		case "lfs.storage": // it is the checkout's, and we have our own
		case "core.excludesfile":
			excludesFile = value
		case "extensions.objectformat":
			if value != "sha1" {
				return Checkout{}, &RefusedError{Reason: path + " uses " + value + " object names, and OpenSwarm works only with repositories that use sha1"}
			}
		default:
			c.keep(setting)
		}
	}
	if c.ignores, err = m.readIgnores(ctx, path, excludesFile != ""); err != nil || c.Origin == nil {
		return c, err
	}

	// Asking git applies the checkout's insteadOf rules, which the mirror lacks.
	if c.fetchURL, err = m.inCheckout(ctx, path, "remote", "get-url", "origin"); err != nil {
		return Checkout{}, err
	}
	if c.pushURL, err = m.inCheckout(ctx, path, "remote", "get-url", "--push", "origin"); err != nil {
		return Checkout{}, err
	}
	c.fetchURL, c.pushURL = c.anchor(c.fetchURL), c.anchor(c.pushURL)
	c.Origin = append(c.Origin, c.fetchURL)
	return c, nil
}

// keep stores a setting with those of its purpose.
func (c *Checkout) keep(setting string) {
	switch section, _, _ := strings.Cut(setting, "."); section {
	case "url", "protocol", "submodule":
		c.routes = append(c.routes, setting)
	case "user", "author", "committer", "gpg":
		c.authorship = append(c.authorship, setting)
	default:
		c.transport = append(c.transport, setting)
	}
}

// readIgnores returns the user's global patterns, if they have moved them from
// where git looks by itself, and then the checkout's private ones.
func (m *Manager) readIgnores(ctx context.Context, path string, moved bool) (patterns string, err error) {
	global, private := "", filepath.Join(".git", "info", "exclude")
	if moved {
		if global, err = m.inCheckout(ctx, path, "config", "--path", "core.excludesFile"); err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(filepath.Join(path, ".git")); err == nil && !info.IsDir() {
		if private, err = m.inCheckout(ctx, path, "rev-parse", "--git-path", "info/exclude"); err != nil {
			return "", err
		}
	}
	read := func(file string) string {
		if !filepath.IsAbs(file) {
			file = filepath.Join(path, file)
		}
		content, _ := os.ReadFile(file) // git skips one that it cannot read, too
		return string(content) + "\n"
	}
	return read(global) + read(private), nil
}

// anchor makes an address that is a relative path independent of the directory.
func (c Checkout) anchor(address string) string {
	if isLocal(address) && !filepath.IsAbs(address) && !strings.HasPrefix(address, "~") {
		return filepath.Join(c.Path, address)
	}
	return address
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
