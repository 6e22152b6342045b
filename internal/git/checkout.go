package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Checkout is a user's own clone. OpenSwarm reads it, and writes nothing there
// but a finished task's branch.
type Checkout struct {
	Path string
	// Origin has the address of the remote "origin" as the user wrote it, as git rewrites it and, if its host is an
	// alias in the user's SSH config, with the real host. It is empty if there is no such remote.
	Origin []string
	// Identity is the user's, or OpenSwarm's own where they have set none.
	Identity Identity

	fetchURL, pushURL string
	// transport has the settings by which the user's git reaches origin, and authorship those by which it makes
	// a commit. A setting is a name, a line break and a value.
	transport, authorship []string
	// Routes has the settings by which the user's git finds submodules.
	Routes []string
	// Signs says that the user has each commit signed, and SignsOff that they have set format.signOff.
	Signs, SignsOff bool
	// Ignores has the patterns that the user ignores outside the repository's own files.
	Ignores string
	// Partial says that the clone lacks the content of older commits.
	Partial bool
	// AddressOnly says that the project has only an address, so that all goes to its origin.
	AddressOnly bool
}

// FetchRemote returns the checkout's origin for fetching. Without an origin, that is the checkout itself.
func (c Checkout) FetchRemote(token string) Remote {
	return Remote{Address: c.fetchURL, Token: token, Settings: c.transport, Dir: c.Path}
}

// PushRemote returns the checkout's origin for pushing.
func (c Checkout) PushRemote(token string) Remote {
	return Remote{Address: c.pushURL, Token: token, Settings: c.transport, Dir: c.Path}
}

// settingsInUse matches the settings that [Runner.Inspect] reads.
const settingsInUse = `^(remote\.origin\.(url|promisor|lfsurl|lfspushurl)|` +
	`user\.(name|email|signingkey)|commit\.gpgsign|format\.signoff|core\.(excludesfile|sshcommand)|` +
	`extensions\.objectformat|(credential|http|ssh|lfs|url|protocol|submodule|author|committer|gpg)\..*)$`

// InCheckout runs git as the user would in their own clone.
func (r *Runner) InCheckout(ctx context.Context, path string, args ...string) (string, error) {
	return r.Run(ctx, Command{Options: []string{"-C", path}, Args: args, UserConfig: true})
}

// Inspect reads the settings of the user's clone at path.
func (r *Runner) Inspect(ctx context.Context, path string) (Checkout, error) {
	settings, err := r.InCheckout(ctx, path, "config", "-z", "--get-regexp", settingsInUse)
	if err != nil && !AnsweredNo(err) {
		return Checkout{}, Refusal(ctx, err, "cannot read the repository at %s", path)
	}
	c := Checkout{Path: path, fetchURL: path, Identity: OwnIdentity()}
	// The settings include the user's global ones, which git would add to these lists a second time.
	c.transport = []string{"credential.helper\n", "http.extraheader\n"}
	var excludesFile string
	for _, setting := range SplitNUL(settings) {
		switch name, value, hasValue := strings.Cut(setting, "\n"); name {
		case "remote.origin.url":
			c.Origin = append(c.Origin, value)[:1]
		case "remote.origin.promisor":
			c.Partial = true
		case "user.name":
			c.Identity.Name = cmp.Or(value, c.Identity.Name)
		case "user.email":
			c.Identity.Email = cmp.Or(value, c.Identity.Email)
		case "commit.gpgsign":
			c.Signs = isOn(value, hasValue)
		case "format.signoff":
			c.SignsOff = isOn(value, hasValue)
		case "lfs.storage": // it is the checkout's, and we have our own
		case "core.excludesfile":
			excludesFile = value
		case "extensions.objectformat":
			if value != "sha1" {
				return Checkout{}, &RefusedError{
					Reason: path + " uses " + value +
						" object names, and OpenSwarm works only with repositories that use sha1",
				}
			}
		default:
			c.addSetting(setting)
		}
	}
	c.Ignores, err = r.readIgnores(ctx, path, excludesFile != "")
	if err != nil || c.Origin == nil {
		return c, err
	}

	// Asking git applies the checkout's insteadOf rules, which the mirror lacks.
	c.fetchURL, err = r.InCheckout(ctx, path, "remote", "get-url", "origin")
	if err != nil {
		return Checkout{}, err
	}
	c.pushURL, err = r.InCheckout(ctx, path, "remote", "get-url", "--push", "origin")
	if err != nil {
		return Checkout{}, err
	}
	c.fetchURL, c.pushURL = c.absolute(c.fetchURL), c.absolute(c.pushURL)
	c.Origin = append(c.Origin, c.fetchURL)
	if resolved := r.resolveSSHAlias(ctx, c); resolved != "" {
		c.Origin = append(c.Origin, resolved)
	}
	return c, nil
}

// isOn reads a boolean setting. Git takes a name without any value as true.
func isOn(value string, hasValue bool) bool { return !hasValue || (value != "" && !IsOff(value)) }

// Author returns whom a commit names as its author.
func (c Checkout) Author() Identity {
	author := c.Identity
	for _, setting := range c.authorship {
		switch name, value, _ := strings.Cut(setting, "\n"); name {
		case "author.name":
			author.Name = cmp.Or(value, author.Name)
		case "author.email":
			author.Email = cmp.Or(value, author.Email)
		}
	}
	return author
}

// addSetting files a git setting under its purpose: routes, authorship or transport.
func (c *Checkout) addSetting(setting string) {
	switch section, _, _ := strings.Cut(setting, "."); section {
	case "url", "protocol", "submodule":
		c.Routes = append(c.Routes, setting)
	case "user", "author", "committer", "gpg":
		c.authorship = append(c.authorship, setting)
	default:
		c.transport = append(c.transport, setting)
	}
}

// readIgnores returns the user's global patterns, if they have moved them from
// where git looks by itself, and then the checkout's private ones.
func (r *Runner) readIgnores(ctx context.Context, path string, moved bool) (patterns string, err error) {
	global, private := "", filepath.Join(".git", "info", "exclude")
	if moved {
		global, err = r.InCheckout(ctx, path, "config", "--path", "core.excludesFile")
		if err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(filepath.Join(path, ".git")); err == nil && !info.IsDir() {
		private, err = r.InCheckout(ctx, path, "rev-parse", "--git-path", "info/exclude")
		if err != nil {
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

// absolute makes an address that is a relative path independent of the directory.
func (c Checkout) absolute(address string) string {
	if IsLocalAddress(address) && !filepath.IsAbs(address) && !strings.HasPrefix(address, "~") {
		return filepath.Join(c.Path, address)
	}
	return address
}
