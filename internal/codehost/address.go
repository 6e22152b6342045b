package codehost

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	ownerAndName = lazyregexp.New(`^\w[\w.-]*/\.*[\w-][\w.-]*$`)
	pullNumber   = lazyregexp.New(`^[1-9]\d*$`)
)

// IsOwnerAndName reports whether text has the form owner/name, and so is safe in a URL's path.
func IsOwnerAndName(text string) bool { return ownerAndName().MatchString(text) }

// Remote is the address of a git remote, taken apart.
type Remote struct {
	// Scheme is "ssh" for the form user@host:path. Port is empty unless the address gives one.
	Scheme, Hostname, Port string
	// Repository is the last two parts of the path, as owner/name. Prefix is what
	// comes before, without slashes around it.
	Prefix, Repository string
}

// ParseRemote reads a URL, or the form user@host:path. It reports false for a
// local path, and for a path that does not end in owner/name.
func ParseRemote(address string) (Remote, bool) {
	var remote Remote
	var path string
	if strings.Contains(address, "://") {
		parsed, err := url.Parse(address)
		if err != nil {
			return Remote{}, false
		}
		remote, path = Remote{Scheme: parsed.Scheme, Hostname: parsed.Hostname(), Port: parsed.Port()}, parsed.Path
	} else if host, rest, found := strings.Cut(address, ":"); found && !strings.Contains(host, "/") {
		remote, path = Remote{Scheme: "ssh", Hostname: host[strings.LastIndexByte(host, '@')+1:]}, rest
	}
	parts := strings.Split(strings.Trim(path, "/"), "/")
	owner := len(parts) - 2
	if remote.Hostname == "" || owner < 0 {
		return Remote{}, false
	}
	remote.Prefix = strings.Join(parts[:owner], "/")
	remote.Repository = parts[owner] + "/" + strings.TrimSuffix(parts[owner+1], ".git")
	return remote, IsOwnerAndName(remote.Repository)
}

// ParsePullPath reads a path of the form /owner/name/word/number, which may go on after another slash.
func ParsePullPath(path, word string) (repository string, number int, ok bool) {
	parts := strings.Split(path, "/")
	if len(parts) < 5 || parts[0] != "" || parts[3] != word || !pullNumber().MatchString(parts[4]) {
		return "", 0, false
	}
	repository = parts[1] + "/" + parts[2]
	number, err := strconv.Atoi(parts[4])
	if err != nil || !IsOwnerAndName(repository) {
		return "", 0, false
	}
	return repository, number, true
}
