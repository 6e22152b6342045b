package codehost

import (
	"slices"
	"strings"
)

// Hosts lists all hosts, whether or not they are configured.
type Hosts []Host

// Configured returns the hosts that have a token.
func (hosts Hosts) Configured() Hosts {
	return slices.DeleteFunc(slices.Clone(hosts), func(host Host) bool { return !host.Configured() })
}

// Repo returns the repository behind the first of a git remote's addresses that
// is on a host. It reports false if none is, or if that host has no token.
func (hosts Hosts) Repo(addresses ...string) (Repo, bool) {
	for _, address := range addresses {
		for _, host := range hosts {
			name, onHost := host.ParseRemote(address)
			if !onHost {
				continue
			}
			if repo, ok := host.Repo(name); ok {
				return repo, true
			}
		}
	}
	return nil, false
}

// WhyNoRepo says why [Hosts.Repo] finds no repository behind a git remote's addresses, and how to change that.
// isMeant reports whether the user would expect one: the remote is on a host, or some host has a token.
func (hosts Hosts) WhyNoRepo(addresses ...string) (why, advice string, isMeant bool) {
	var hostname string
	for _, address := range addresses {
		for _, host := range hosts {
			if _, onHost := host.ParseRemote(address); onHost {
				info := host.Info()
				return "there is no token for " + info.Title, "set " + info.TokenKey, true
			}
		}
		if remote, ok := ParseRemote(address); ok {
			hostname = remote.Hostname
		}
	}
	if hostname == "" {
		return "it has no origin on a server", "", false
	}
	return "its origin, " + hostname + ", is no server that the config names",
		"set that server's address in " + hosts.anyOf(func(i Info) string { return i.URLKey }), len(hosts.Configured()) > 0
}

// Token returns the token for git to use with a remote, or "" where [Hosts.Repo] finds no repository.
func (hosts Hosts) Token(addresses ...string) string {
	if repo, ok := hosts.Repo(addresses...); ok {
		return repo.Token()
	}
	return ""
}

// Named returns the repository with a name. The error is an [*Error]: [BadCredentials]
// if its host has no token, and [NotFound] if no host owns the name.
func (hosts Hosts) Named(name string) (Repo, error) {
	host, owned := hosts.owner(name)
	if !owned {
		return nil, hosts.Of(name).Errorf(NotFound, "%q is not the name of a repository on %s.", name, hosts.Titles())
	}
	repo, ok := host.Repo(name)
	if !ok {
		info := host.Info()
		return nil, info.Errorf(BadCredentials,
			"%s cannot be reached on %s without %s.", name, info.Title, info.TokenKey)
	}
	return repo, nil
}

// Of returns the host that owns a repository's name, with or without a token.
// If none does, the result has no Name, and its title and config keys list the possible hosts.
func (hosts Hosts) Of(name string) Info {
	if host, owned := hosts.owner(name); owned {
		return host.Info()
	}
	return Info{Title: hosts.Titles(), TokenKey: hosts.TokenKeys(), ReposKey: hosts.ReposKeys()}
}

func (hosts Hosts) owner(name string) (Host, bool) {
	for _, host := range hosts {
		if host.Owns(name) {
			return host, true
		}
	}
	return nil, false
}

// ParsePullURL returns the repository's name and the number in the address of a pull request on any host.
func (hosts Hosts) ParsePullURL(address string) (name string, number int, ok bool) {
	for _, host := range hosts {
		if name, number, ok := host.ParsePullURL(address); ok {
			return name, number, true
		}
	}
	return "", 0, false
}

// Titles names the configured hosts, or all if none is, as in "GitHub or Gitea".
func (hosts Hosts) Titles() string { return hosts.anyOf(func(i Info) string { return i.Title }) }

// TokenKeys is [Hosts.Titles] for the config keys of their tokens.
func (hosts Hosts) TokenKeys() string { return hosts.anyOf(func(i Info) string { return i.TokenKey }) }

// ReposKeys is [Hosts.Titles] for the config keys of their watched repositories.
func (hosts Hosts) ReposKeys() string { return hosts.anyOf(func(i Info) string { return i.ReposKey }) }

func (hosts Hosts) anyOf(word func(Info) string) string {
	meant := hosts.Configured()
	if len(meant) == 0 {
		meant = hosts
	}
	words := make([]string, len(meant))
	for i, host := range meant {
		words[i] = word(host.Info())
	}
	return strings.Join(words, " or ")
}
