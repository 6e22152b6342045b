package userfile_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/userfile"
)

func TestOnlyAScriptLosesWhatWindowsAdded(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, content, want string
		isScript            bool
	}{
		{"run", "#!/bin/sh\r\necho\r\n", "#!/bin/sh\necho\n", true},
		{"run.py", "\ufeff#!/usr/bin/env python3\r\n", "#!/usr/bin/env python3\n", true},
		{"mixed", "#!/bin/sh\necho\r\n", "#!/bin/sh\necho\n", true},
		{"utf-16", "\xff\xfe#\x00!\x00\r\x00\n\x00", "#!\n", true},
		{"sourced.bash", "a=1\r\n", "a=1\n", true},
		{"archive.sh", "#!/bin/sh\nexit\n\x00\r\n\xff", "#!/bin/sh\nexit\n\x00\r\n\xff", true},
		{"data.csv", "\ufeffa,b\r\n", "\ufeffa,b\r\n", false},
	} {
		got, isScript := userfile.AsScript(c.name, []byte(c.content))
		if string(got) != c.want || isScript != c.isScript {
			t.Errorf("%s: got %q, %t; want %q, %t", c.name, got, isScript, c.want, c.isScript)
		}
	}
}
