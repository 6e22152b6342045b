package sandbox

import "testing"

func TestTheMachinesOwnNameResolvesToLoopback(t *testing.T) {
	t.Parallel()
	for machines, want := range map[string]string{
		"127.0.0.1 localhost\n127.0.1.1\tbox.lan box\n10.0.0.9 nas\n": "",
		"127.0.0.1 localhost\n::1 localhost\n172.17.0.2 box": "127.0.1.1 box\n127.0.0.1 localhost\n::1 " +
			"localhost\n",
		"127.0.0.1 localhost": "127.0.1.1 box\n127.0.0.1 localhost\n",
	} {
		if got := hostsFor(machines, "box", nil); got != want {
			t.Errorf("%q became %q, want %q", machines, got, want)
		}
	}
}
