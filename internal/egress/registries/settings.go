package registries

import (
	"net/url"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// SettingsFile is a file for a sandbox's home.
type SettingsFile struct {
	// Name is the file's path from the home.
	Name, Content string
}

var (
	npmRegistry = lazyregexp.New(`^\s*((?:@[\w.-]+:)?registry)\s*=\s*["']?(https?://[^\s"']+)`)
	pipIndex    = lazyregexp.New(
		`(?m)^(index[-_]url|extra[-_]index[-_]url|trusted[-_]host) *[=:](.*(?:\n[ \t].*)*)`)
)

// Settings returns files that point npm, pnpm, Yarn 1 and pip at the user's mirrors. They hold none of the
// credentials that keep the user's own files out of the sandbox.
func Settings(getenv Getenv) []SettingsFile {
	files := []SettingsFile{
		{Name: ".npmrc", Content: npmSettings(settingsIn(npmFiles(getenv)[0], getenv))},
		{Name: ".config/pip/pip.conf", Content: pipSettings(getenv)},
	}
	return slices.DeleteFunc(files, func(file SettingsFile) bool { return file.Content == "" })
}

// npmSettings leaves out a default registry that wants a login, since the public one may well do.
// It keeps a scope's registry, since a stranger could have taken the scope's names on the public registry.
func npmSettings(users string) string {
	lines := strings.Split(users, "\n")
	var kept strings.Builder
	for _, line := range lines {
		setting := npmRegistry().FindStringSubmatch(line)
		if setting == nil {
			continue
		}
		key := setting[1]
		address, err := url.Parse(setting[2])
		if err != nil {
			continue
		}
		isLogin := func(line string) bool {
			line = strings.TrimSpace(line)
			return strings.HasPrefix(line, "//"+address.Host) || strings.HasPrefix(line, "_auth")
		}
		if key == "registry" && (address.User != nil || slices.ContainsFunc(lines, isLogin)) {
			continue
		}
		address.User = nil
		kept.WriteString(key + "=" + address.String() + "\n")
	}
	return kept.String()
}

func pipSettings(getenv Getenv) string {
	var kept []string
	for _, path := range pipFiles(getenv) {
		for _, setting := range pipIndex().FindAllStringSubmatch(settingsIn(path, getenv), -1) {
			prefix := strings.ReplaceAll(setting[1], "_", "-") + " = "
			kept = slices.DeleteFunc(kept, func(earlier string) bool { return strings.HasPrefix(earlier, prefix) })
			if values := slices.DeleteFunc(strings.Fields(setting[2]), HasCredentials); len(values) > 0 {
				kept = append(kept, prefix+strings.Join(values, " "))
			}
		}
	}
	if len(kept) == 0 {
		return ""
	}
	return "[global]\n" + strings.Join(kept, "\n") + "\n"
}

var userInfo = lazyregexp.New(`://[^/\s]*@`)

// HasCredentials reports whether a URL in a setting's value has a user or a password.
func HasCredentials(value string) bool { return userInfo().MatchString(value) }
