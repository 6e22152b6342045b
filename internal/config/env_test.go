package config_test

import (
	"slices"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
)

func TestChildrenGetCorepacksMirrorButNotItsToken(t *testing.T) {
	env := config.Env{
		"COREPACK_NPM_REGISTRY": "https://npm.example", "COREPACK_INTEGRITY_KEYS": "", "COREPACK_NPM_TOKEN": "secret",
	}
	want := []string{"COREPACK_NPM_REGISTRY=https://npm.example", "COREPACK_INTEGRITY_KEYS="}
	got := env.ForChild()
	if !slices.Equal(got, want) {
		t.Errorf("a child gets %q, want %q", got, want)
	}
}

func TestChildrenGetAMirrorOnlyWithoutItsPassword(t *testing.T) {
	env := config.Env{"PIP_INDEX_URL": "https://pip.example/simple", "PIP_EXTRA_INDEX_URL": "https://me:secret@pip.example/own"}
	want := []string{"PIP_INDEX_URL=https://pip.example/simple"}
	if got := env.ForChild(); !slices.Equal(got, want) {
		t.Errorf("a child gets %q, want %q", got, want)
	}
}
