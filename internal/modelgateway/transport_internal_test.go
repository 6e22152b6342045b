package modelgateway

import "testing"

func TestWhichHostsArePrivate(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]bool{
		"localhost": true, "::1": true, "10.1.2.3": true, "::ffff:192.168.0.2": true,
		"100.100.1.1": true, "fd00::1": true,
		"203.0.113.1": false, "2001:db8::1": false, "localhost.example.com": false,
	} {
		if got := isPrivate(host); got != want {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}
