package config

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Database says where the data is kept.
type Database struct {
	// URL is empty for SQLite in the data directory.
	URL string `yaml:"url"`
}

// Node is what may differ between the machines that share a database.
type Node struct {
	// Name is empty to use the machine's own name.
	Name string `yaml:"name"`
	// MaxConcurrentTasks is zero if the machine has no limit of its own.
	MaxConcurrentTasks Count `yaml:"maxConcurrentTasks"`
	// MinFreeDiskMB is the room that a new run needs on the disk of the data directory.
	MinFreeDiskMB int `yaml:"minFreeDiskMb"`
}

// Problem says what is wrong with the URL, without quoting it, or is empty.
func (d Database) Problem() string {
	if parsed, err := url.Parse(d.URL); err != nil || (parsed.Scheme != "postgres" && parsed.Scheme != "postgresql") {
		return "want an address such as postgres://user:password@host/openswarm, " +
			"with any of @ : / ? # % in the password percent-encoded"
	}
	return ""
}

// secrets returns the password in each form that it may take, unless it is a word that any text may have.
func (d Database) secrets() []string {
	parsed, err := url.Parse(d.URL)
	if err != nil {
		return nil
	}
	inUser, _ := parsed.User.Password()
	var secrets []string
	for _, password := range []string{inUser, parsed.Query().Get("password")} {
		if password != "" {
			secrets = append(secrets, d.URL)
		}
		if !plainWord().MatchString(password) {
			secrets = append(secrets, password)
		}
	}
	return secrets
}

func (r *reader) validateDatabase() {
	database := &r.cfg.Database
	database.URL = strings.TrimSpace(database.URL)
	if database.URL != "" && database.Problem() != "" {
		r.fail("database.url", "%s", database.Problem())
	}
}

// gitAddress matches a URL of a protocol that git itself speaks, or the form user@host:path.
var gitAddress = lazyregexp.New(
	`^((https?|ssh|git|file)://\S+|\w[\w.-]*(@\w[\w.-]*)?:[^:\s/]\S*|\w[\w.-]*@\w[\w.-]*:/\S*)$`)

func (r *reader) validateProjectURL(key string, project *Project) {
	project.URL = strings.TrimRight(strings.TrimSpace(project.URL), "/")
	parsed, err := url.Parse(project.URL)
	overHTTP := err == nil && strings.HasPrefix(parsed.Scheme, "http")
	switch {
	case project.Path != "":
		r.fail(key, "path and url both say where the repository is; keep one")
	case !gitAddress().MatchString(project.URL):
		r.fail(key+".url", "want an address such as https://github.com/acme/app.git, "+
			"git@github.com:acme/app.git or file:///srv/app.git")
	case overHTTP && parsed.User != nil:
		r.fail(key+".url", "a user or password here would show in every task; leave it to %s, or to git's credential helper",
			r.cfg.Usual(KindCodeHost).TokenKeys())
	case len(project.Copy) > 0:
		r.fail(key+".copy", "a project with a url has no checkout to copy from; make those files in its setup")
	case overHTTP:
		r.validateURL(key+".url", project.URL)
	}
	project.Path = project.URL
}

// defaultName is the last part of a project's path or URL.
func defaultName(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return filepath.Base(path)
	}
	return strings.TrimSuffix(path[strings.LastIndexAny(path, "/:")+1:], ".git")
}

// FindProject returns the path of the repository that a person means by place: the name
// or the URL of a project without a checkout, or else a directory in a checkout.
func (c *Config) FindProject(place string) (string, error) {
	for _, project := range c.AllowedProjects() {
		if project.URL != "" && (strings.TrimRight(place, "/") == project.URL || strings.EqualFold(place, project.Name)) {
			return project.Path, nil
		}
	}
	return RepositoryAround(place)
}
