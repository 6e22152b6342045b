package mirror

import "testing"

func TestResolveAddress(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ parent, address, want string }{
		{"https://me@host:8443/acme/app.git", "../lib.git", "https://me@host:8443/acme/lib.git"},
		{"https://host/acme/app/", "./lib", "https://host/acme/app/lib"},
		{"https://host/app", "../../other.host/lib", "https://host/other.host/lib"},
		{"git@host:acme/app.git", "../../other/lib.git", "git@host:other/lib.git"},
		{"host:/srv/app", "../lib", "host:/srv/lib"},
		{"file:///srv/my app", "../my lib", "file:///srv/my lib"},
		{"/srv/my app", "../my lib", "/srv/my lib"},
		{"/srv/app", "git@host:lib", "git@host:lib"},
	} {
		if got := resolveAddress(test.parent, test.address); got != test.want {
			t.Errorf("%s from %s: got %s, want %s", test.address, test.parent, got, test.want)
		}
	}
}
