package fakemodel

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// These are made by tools/agents/isolated, in its private /tmp.
const (
	isolatedHome   = "/tmp/isolated/home"
	isolatedClaude = "/tmp/isolated/bin/claude"
)

// RequireIsolation ends the test as failed unless it runs under
// tools/agents/isolated. Call it before starting any real agent.
func RequireIsolation(tb testing.TB) {
	tb.Helper()
	if err := CheckIsolation(); err != nil {
		tb.Fatal(err)
	}
}

// CheckIsolation is [RequireIsolation] for a TestMain.
func CheckIsolation() error {
	if err := errors.Join(checkNetwork(), checkEnvironment(), checkProgram()); err != nil {
		return fmt.Errorf("a real agent may only run under tools/agents/isolated; use `make test-agents`:\n%w", err)
	}
	return nil
}

func checkNetwork() error {
	interfaces, err := net.Interfaces()
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network interface %s is up", found.Name)
		}
	}
	return err
}

// checkEnvironment reads what the process started with, so that a test may set more.
func checkEnvironment() error {
	content, err := os.ReadFile("/proc/self/environ")
	if err != nil {
		return err
	}
	environ := strings.Split(string(content), "\x00")
	if !slices.Contains(environ, "HOME="+isolatedHome) {
		return errors.New("HOME is not the scratch home")
	}
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "CLAUDE") {
			return fmt.Errorf("%s is set", name)
		}
	}
	return nil
}

func checkProgram() error {
	if path, err := exec.LookPath("claude"); err != nil || path != isolatedClaude {
		return errors.New("the pinned claude is not first on PATH")
	}
	return nil
}
