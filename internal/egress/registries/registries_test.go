package registries_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/egress/registries"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

// user returns the environment of a user with the given files in their home, and variables as NAME=value.
func user(t *testing.T, files fakerepo.Files, variables ...string) registries.Getenv {
	t.Helper()
	home := fakerepo.At(t, t.TempDir())
	home.Write(files)
	variables = append(variables, "HOME="+home.Dir)
	return func(name string) string {
		for _, variable := range variables {
			if value, found := strings.CutPrefix(variable, name+"="); found {
				return value
			}
		}
		return ""
	}
}

func TestTheUsersMirrorsAreOpenedAndNoOtherURLOfTheirSettings(t *testing.T) {
	t.Parallel()
	getenv := user(t, fakerepo.Files{
		".npmrc": "\ufeffregistry = https://npm.test/\r\n@acme:registry=\"https://scope.test:8443/\" ; " +
			"https://no.test\r\n" +
			"# registry=https://no.test\r\nhttps-proxy=http://no.test\r\ninit-author-url=https://no.test\r\n",
		".yarnrc.yml":          "npmRegistryServer: 'https://yarn.test'\nhttpsProxy: http://no.test\n",
		".config/go/env":       "GOPROXY=https://goenv.test|direct\n",
		".config/pip/pip.conf": "[global]\nextra-index-url =\n    https://me:secret@pip.test/simple\n",
		".cargo/config.toml": "[source.m]\nregistry = \"sparse+https://cargo.test/index/\"\n[patch.crates-io]\nfoo " +
			"= { git = \"https://no.test/foo\" }\n",
		".yarnrc":            "registry \"https://${YARN_HOST}/\"\n",
		".config/uv/uv.toml": "[[index]]\nurl = \"https://uv.test/simple\"\n",
		".m2/settings.xml": `<settings xmlns="http://no.test"
			xsi:schemaLocation="http://no.test
			https://no.test/settings-1.0.0.xsd"><!-- an old one:
			<url>https://no.test</url> -->
			<url>https://maven.test/all</url><sonar.host.url>http://no.test:9000</sonar.host.url></settings>`,
		".gradle/init.gradle": "tidy() // its url https://no.test\nmaven { url = uri('https://gradle.test/m2') }\n",
	}, "GOPROXY=http://localhost:3000,bare.test/go,direct", "PIP_INDEX_URL=https://pipenv.test/simple",
		"OTHER=https://no.test",
		"YARN_HOST=classic.test")

	defaults := registries.URLs(user(t, nil))
	var got []string
	for _, address := range registries.URLs(getenv) {
		if !slices.Contains(defaults, address) {
			rule := egress.Rules(address)[0]
			got = append(got, fmt.Sprint(rule.Host, ":", rule.Port))
		}
	}
	slices.Sort(got)
	want := strings.Fields(`bare.test:443 cargo.test:443 classic.test:443 goenv.test:443 gradle.test:443 localhost:3000 maven.test:443
		npm.test:443 pip.test:443 pipenv.test:443 scope.test:8443 uv.test:443 yarn.test:443`)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASandboxGetsTheMirrorsButNoCredential(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, users, want string }{
		{".npmrc", "registry=https://npm.test/\r\n//other.test/:_authToken=secret\r\n", "registry=https://npm.test/\n"},
		{".npmrc", "registry=https://npm.test/a/\n//npm.test/a/:_authToken=secret\n", ""},
		{".npmrc", "registry=https://me:secret@npm.test/\n", ""},
		{".npmrc", "@acme:registry=https://me:secret@npm.test/\n", "@acme:registry=https://npm.test/\n"},
		{
			".config/pip/pip.conf", "[global]\nindex_url: https://pip.test/simple\nproxy = http://me:secret@p.test\n",
			"index-url = https://pip.test/simple\n",
		},
		{
			".config/pip/pip.conf",
			"[global]\nextra-index-url =\n  https://a.test\n  https://me:secret@b.test\ntimeout = 9\n",
			"extra-index-url = https://a.test\n",
		},
		{".npmrc", "@acme:registry=https://npm.test/${NPM_TOKEN}/\n", "@acme:registry=https://npm.test/"},
		{".config/pip/pip.conf", "[global]\nindex-url = https://me:secret@pip.test/simple\n", ""},
	} {
		var got string
		for _, file := range registries.Settings(user(t, fakerepo.Files{c.name: c.users}, "NPM_TOKEN=secret")) {
			if file.Name == c.name {
				got = file.Content
			}
		}
		// The machine's /etc/pip.conf may add lines.
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") ||
			(c.want == "" && strings.Contains(got, ".test")) {
			t.Errorf("%q became %q, want %q", c.users, got, c.want)
		}
	}
}
