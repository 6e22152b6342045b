// Package registries knows where package managers download from: the public registries, and the user's mirrors.
package registries

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// public are the registries of the ecosystems that OpenSwarm detects, with the hosts to which they redirect.
var public = slices.Concat(
	// The Go proxy redirects to Google's storage for large modules and toolchains.
	strings.Fields(`proxy.golang.org sum.golang.org storage.googleapis.com`),
	// node-gyp takes Node's headers from nodejs.org.
	strings.Fields(`registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com npm.jsr.io nodejs.org`),
	strings.Fields(`pypi.org pypi.python.org files.pythonhosted.org`),
	strings.Fields(`index.crates.io static.crates.io static.rust-lang.org`),
	strings.Fields(`repo.maven.apache.org repo1.maven.org dl.google.com maven.google.com`),
	strings.Fields(`services.gradle.org downloads.gradle.org plugins.gradle.org plugins-artifacts.gradle.org`),
)

// Variables are the environment variables in which a user names mirrors.
var Variables = strings.Fields(`
	GOPROXY GOSUMDB
	npm_config_registry NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL
	RUSTUP_DIST_SERVER MVNW_REPOURL`)

// Getenv returns a variable of the user's environment.
type Getenv func(name string) string

// URLs returns the addresses of the public registries, and of the mirrors that the user's variables and settings name.
func URLs(getenv Getenv) []string {
	var urls []string
	for _, host := range public {
		urls = append(urls, "https://"+host)
	}
	for _, name := range Variables {
		urls = append(urls, urlPattern().FindAllString(getenv(name), -1)...)
	}
	urls = append(urls, goProxiesWithoutScheme(getenv("GOPROXY"))...)
	for _, path := range slices.Concat(npmFiles(getenv), pipFiles(getenv), otherFiles(getenv)) {
		for _, setting := range mirrorSetting().FindAllString(settingsIn(path, getenv), -1) {
			urls = append(urls, urlPattern().FindAllString(setting, -1)...)
		}
	}
	return urls
}

const (
	anyURL = `https?://[^\s"'<>,|)\]]+`
	// mirrorKey is how each tool's settings name a registry. Their other URLs are of proxies, git servers and the like.
	mirrorKey = `registry|npmRegistryServer|index|(extra[-_])?index[-_]url|url|maven|GOPROXY|GOSUMDB`
)

var (
	urlPattern = lazyregexp.New(anyURL)
	// mirrorSetting matches a whole key with its URLs, in any of the files' syntaxes.
	mirrorSetting = lazyregexp.New(`(?im)(^|[\s<{,:"'])(` + mirrorKey + `)["']?[ \t]*[=:>( ]` +
		`([\s"'(\[,|]|uri\(|sparse\+|` + anyURL + `)+`)
	comment = lazyregexp.New(`(?ms)<!--.*?-->|(^|[ \t])([#;]|// )[^\n]*`)

	reference  = lazyregexp.New(`\$\{\w+\}`)
	secretName = lazyregexp.New(`(?i)token|key|secret|pass|auth`)
)

// goProxiesWithoutScheme returns the entries of a GOPROXY to which Go adds https://.
func goProxiesWithoutScheme(list string) []string {
	var urls []string
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '|' }) {
		if strings.Contains(entry, ".") && !strings.Contains(entry, "://") {
			urls = append(urls, "https://"+strings.TrimSpace(entry))
		}
	}
	return urls
}

// settingsIn returns the text of a file without comments, and with each ${NAME} expanded that is no secret.
// Most of the files that are asked for do not exist.
func settingsIn(path string, getenv Getenv) string {
	if !filepath.IsAbs(path) { // without a home, it would be looked for in the current folder
		return ""
	}
	content, _ := os.ReadFile(path)
	text := strings.NewReplacer("\ufeff", "", "\r", "").Replace(string(content))
	return reference().ReplaceAllStringFunc(comment().ReplaceAllString(text, ""), func(name string) string {
		if secretName().MatchString(name) {
			return name
		}
		return getenv(strings.Trim(name, "${}"))
	})
}

func configDir(getenv Getenv) string {
	return cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(getenv("HOME"), ".config"))
}

func npmFiles(getenv Getenv) []string {
	own := filepath.Join(getenv("HOME"), ".npmrc")
	return []string{cmp.Or(getenv("NPM_CONFIG_USERCONFIG"), getenv("npm_config_userconfig"), own)}
}

// pipFiles are in the order in which pip reads them, each over those before it.
func pipFiles(getenv Getenv) []string {
	return []string{
		"/etc/pip.conf", filepath.Join(getenv("HOME"), ".pip/pip.conf"),
		filepath.Join(configDir(getenv), "pip/pip.conf"),
		getenv("PIP_CONFIG_FILE"),
	}
}

func otherFiles(getenv Getenv) []string {
	home, config := getenv("HOME"), configDir(getenv)
	cargo := cmp.Or(getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	files := []string{filepath.Join(cargo, "config.toml"), filepath.Join(cargo, "config")}
	for name := range strings.FieldsSeq(`go/env pnpm/rc uv/uv.toml`) {
		files = append(files, filepath.Join(config, name))
	}
	const inHome = `.yarnrc .yarnrc.yml .bunfig.toml .m2/settings.xml .gradle/init.gradle .gradle/init.gradle.kts`
	for name := range strings.FieldsSeq(inHome) {
		files = append(files, filepath.Join(home, name))
	}
	return files
}
