package sandbox

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
)

func TestARemedyHasTheCommandsOfItsSystem(t *testing.T) {
	t.Parallel()
	const (
		appArmor = "\n  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
		kernel   = "proc/sys/kernel/"
	)
	refused := errors.New("bwrap: No permissions to create new namespace")
	for _, c := range []struct {
		path, content string
		bubblewrapErr error
		want          string
	}{
		{kernel + "apparmor_restrict_unprivileged_userns", "1\n", errNoBubblewrap, appArmor},
		{"etc/os-release", "ID=ubuntu", errors.New("bwrap: setting up uid map: Permission denied"), appArmor},
		{
			"etc/os-release", "ID=ubuntu", errors.New("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"),
			appArmor,
		},
		{"etc/os-release", "ID=ubuntu\nID_LIKE=debian", errNoBubblewrap, "\n  sudo apt-get install bubblewrap"},
		{
			"etc/os-release", "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"", errNoBubblewrap,
			"\n  sudo dnf install bubblewrap",
		},
		{"etc/os-release", "ID=arch", errNoBubblewrap, "\n  sudo pacman -S bubblewrap"},
		{"etc/os-release", "ID=arch", refused, "\n  bwrap --unshare-all"},
		{"proc/sys/user/max_user_namespaces", "0\n", refused, "user.max_user_namespaces=15000"},
		{kernel + "unprivileged_userns_clone", "0\n", refused, "kernel.unprivileged_userns_clone=1"},
		{kernel + "osrelease", "4.4.0-19041-Microsoft\n", refused, "wsl --set-version"},
		{".dockerenv", "", refused, "--security-opt seccomp=unconfined"},
	} {
		machine := system{os: "linux", root: fstest.MapFS{c.path: {Data: []byte(c.content)}}}
		got := machine.unavailable(c.bubblewrapErr, errors.New("no Landlock")).Error()
		if !strings.Contains(got, c.want) || !strings.HasPrefix(got, c.bubblewrapErr.Error()+", and no Landlock. ") {
			t.Errorf("with %q in %s, it says:\n%s\nwant both causes and %q", c.content, c.path, got, c.want)
		}
	}
	if got := (system{os: "darwin"}).unavailable(errNoBubblewrap).Error(); !strings.Contains(got, "needs Linux") {
		t.Errorf("on macOS it says %q", got)
	}
}
