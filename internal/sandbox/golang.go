package sandbox

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// goSettings are the settings of the user's Go.
type goSettings struct {
	// file is what `go env -w` writes.
	file                        string
	path, modules, cache, proxy string
}

func readGoSettings(env environment, home, cache string) goSettings {
	s := goSettings{file: filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(home, ".config")), "go", "env")}
	content, _ := os.ReadFile(s.file) // most users have none
	written := parseEnvironment(strings.Split(string(content), "\n"))
	setting := func(name, fallback string) string { return cmp.Or(env[name], written[name], fallback) }

	s.path, _, _ = strings.Cut(setting("GOPATH", filepath.Join(home, "go")), ":")
	s.modules = setting("GOMODCACHE", filepath.Join(s.path, "pkg", "mod"))
	s.cache = setting("GOCACHE", filepath.Join(cache, "go-build"))
	s.proxy = setting("GOPROXY", "https://proxy.golang.org,direct")
	return s
}

// downloads is the part of the module cache that can serve as a proxy.
func (s goSettings) downloads() string { return filepath.Join(s.modules, "cache", "download") }

var lastResort = lazyregexp.New(`(^|[,|])(direct|off)$`)

// proxyWithDownloads lets the modules that the user has serve when their proxies
// cannot. Put first, they would make @latest mean the newest one downloaded.
func (s goSettings) proxyWithDownloads() string {
	downloads := (&url.URL{Scheme: "file", Path: s.downloads()}).String()
	proxies, last := s.proxy, ""
	if at := lastResort().FindStringSubmatchIndex(proxies); at != nil {
		proxies, last = proxies[:at[0]], ","+proxies[at[4]:]
	}
	return strings.TrimPrefix(proxies+"|"+downloads+last, "|")
}
