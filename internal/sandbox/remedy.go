package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// UnavailableError says why processes cannot be confined, and how to mend that on this system.
type UnavailableError struct {
	// Cause is a clause. Remedy is a sentence, which may end in commands, each on a line of its own.
	Cause, Remedy string
}

func (e *UnavailableError) Error() string { return e.Cause + ". " + e.Remedy }

// system is the machine, as far as its sandbox depends on it.
type system struct {
	os   string
	root fs.FS
}

func thisSystem() system { return system{os: runtime.GOOS, root: os.DirFS("/")} }

func (s system) read(path string) string {
	content, _ := fs.ReadFile(s.root, path) // a system that lacks the file lacks what it would show
	return strings.TrimSpace(string(content))
}

func (s system) has(path string) bool {
	_, err := fs.Stat(s.root, path)
	return err == nil
}

// unavailable explains why bubblewrap, and whatever else was tried, does not work.
func (s system) unavailable(bubblewrapErr error, others ...error) *UnavailableError {
	if s.os != "linux" {
		return &UnavailableError{
			Cause: "the sandbox needs Linux", Remedy: "Run OpenSwarm in a Linux virtual machine.",
		}
	}
	causes := []string{bubblewrapErr.Error()}
	for _, err := range others {
		causes = append(causes, err.Error())
	}
	return &UnavailableError{Cause: strings.Join(causes, ", and "), Remedy: s.remedy(bubblewrapErr)}
}

// blockedByAppArmor matches what bubblewrap says where it gets a user namespace without capabilities.
var blockedByAppArmor = lazyregexp.New(`setting up uid map: Permission denied|RTM_NEWADDR: Operation not permitted`)

func (s system) remedy(bubblewrapErr error) string {
	const sysctlFile = " | sudo tee /etc/sysctl.d/60-openswarm.conf"
	switch {
	case s.has(".dockerenv"), s.has("run/.containerenv"):
		return "A container must allow user namespaces. Start it with:" +
			commands("--security-opt seccomp=unconfined --security-opt apparmor=unconfined "+
				"--security-opt systempaths=unconfined") +
			s.installInContainer(bubblewrapErr)
	case strings.HasSuffix(s.read("proc/sys/kernel/osrelease"), "-Microsoft"):
		return "WSL 1 has no namespaces. In Windows, run:" + commands("wsl --set-version DISTRIBUTION 2")
	case s.read("proc/sys/user/max_user_namespaces") == "0":
		return "User namespaces are turned off. Turn them on with:" +
			commands("echo user.max_user_namespaces=15000"+sysctlFile, "sudo sysctl --system")
	case s.read("proc/sys/kernel/unprivileged_userns_clone") == "0":
		return "User namespaces are turned off. Turn them on with:" +
			commands("echo kernel.unprivileged_userns_clone=1"+sysctlFile, "sudo sysctl --system")
	case s.read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
		blockedByAppArmor().MatchString(bubblewrapErr.Error()):
		return "AppArmor refuses user namespaces to a program that has no profile. OpenSwarm's .deb brings one. " +
			"Without that, give bubblewrap Ubuntu's:" + commands(
			"sudo apt-get install bubblewrap apparmor-profiles",
			"sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
			"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict")
	case errors.Is(bubblewrapErr, errNoBubblewrap):
		return "Install bubblewrap with:" + commands(s.installCommand())
	}
	return "Allow this user to make user namespaces. This shows whether it can:" +
		commands("bwrap --unshare-all --ro-bind / / --proc /proc true")
}

func (s system) installInContainer(bubblewrapErr error) string {
	if !errors.Is(bubblewrapErr, errNoBubblewrap) {
		return ""
	}
	return "\nIf the kernel has no Landlock, also run:" + commands(s.installCommand())
}

func commands(lines ...string) string { return "\n  " + strings.Join(lines, "\n  ") }

// installers has the command that installs bubblewrap, by an ID of os-release(5).
var installers = map[string]string{
	"debian": "sudo apt-get install bubblewrap",
	"fedora": "sudo dnf install bubblewrap",
	"rhel":   "sudo dnf install bubblewrap",
	"arch":   "sudo pacman -S bubblewrap",
	"suse":   "sudo zypper install bubblewrap",
	"alpine": "sudo apk add bubblewrap",
	"nixos":  "nix-env -iA nixos.bubblewrap",
}

var distributionIDs = lazyregexp.New(`(?m)^ID(?:_LIKE)?=["']?([^"'\n]*)`)

func (s system) installCommand() string {
	var ids []string
	for _, line := range distributionIDs().FindAllStringSubmatch(s.read("etc/os-release"), -1) {
		ids = slices.Concat(ids, strings.Fields(line[1]))
	}
	for _, id := range ids {
		if command, known := installers[id]; known {
			return command
		}
	}
	return installers["debian"] + "  # or with your system's package manager"
}
