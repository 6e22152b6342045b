package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func TestAnEnvFileGivesItsValuesAsWritten(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for text, want := range map[string]string{
		"# Mine\rA=1\rB=2\r":             "map[A:1 B:2]",
		"A=pa$SWORD\nB=\"${A}$$\"":       "map[A:pa$SWORD B:${A}$$]",
		"A= # optional\nB=2 # it's # so": "map[A: B:2]",
		"A=x#1\nB='x # 2' # mine":        "map[A:x#1 B:x # 2]",
		"\"A=1\"\nexport B = 2":          "map[A:1 B:2]",
		"A=\"one\ntwo\"":                 "map[A:one\ntwo]",

		"A=1\n\nsecret\nB=2":              "line 3 cannot be read",
		"A=1\nsecret":                     "line 2 cannot be read",
		"A=\"secret\nB=\"2\"":             "line 1 cannot be read",
		"A=" + strings.Repeat("x", 1<<20): "the file is over the limit of 1 MiB",
	} {
		f.Write(fakerepo.Files{".env": text})
		env, err := config.ReadEnv(f.Dir + "/.env")
		got := fmt.Sprint(env)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%.40q: got %.80q, want %q", text, got, want)
		}
	}
}

func TestAPythonEnvironmentIsNoEnvFile(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Write(fakerepo.Files{".env/bin/activate": ""})
	f.mustLoad(t, "")
}

func TestAVariableInAnEnvFileDrawsAWarning(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Write(fakerepo.Files{".env": "SSH_AUTH_SOCK=$XDG_RUNTIME_DIR/agent\nWORD=pa$SWORD"})
	warnings := f.mustLoad(t, "", "XDG_RUNTIME_DIR=/run").Warnings
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "SSH_AUTH_SOCK: its value names another variable") {
		t.Errorf("got %q", warnings)
	}
}
