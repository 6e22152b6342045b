package e2e_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/service"
	"github.com/openswarm/openswarm/internal/store"
)

const watchdogTimeout = 200 * time.Millisecond

// underSystemd has the daemon report as to systemd, and returns all that it has said.
func (w *world) underSystemd() *output {
	address := "@openswarm-" + rand.Text()
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: address, Net: "unixgram"})
	w.check(err)
	w.t.Cleanup(func() { _ = socket.Close() })
	w.env = append(w.env, "NOTIFY_SOCKET="+address, fmt.Sprint("WATCHDOG_USEC=", watchdogTimeout.Microseconds()))
	said := &output{world: w}
	go func() {
		for message := make([]byte, 100); ; {
			length, err := socket.Read(message)
			if err != nil {
				return
			}
			_, _ = said.Write(append(message[:length], '\n'))
		}
	}()
	return said
}

func TestTheWatchdogIsFedOnlyWhileTheEngineGoesRound(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	said := w.underSystemd()
	feeds := func() int { return strings.Count(said.String(), "WATCHDOG=1\n") }
	daemon := w.spawn("openswarmd")
	w.waitFor("the first feeds", func() bool { return feeds() >= 2 })
	equal(w, "the first message", strings.Fields(said.String())[0], "READY=1")
	equal(w, "the pid", w.status().Daemon.PID, daemon.cmd.Process.Pid)

	db, err := store.Open(t.Context(), w.dir.Dir+"/.openswarm", store.Options{})
	w.check(err)
	defer db.Close()
	var before int
	w.check(db.Update(t.Context(), func(*store.Tx) error { // no round can end while this has the write lock
		before = feeds()
		time.Sleep(4 * watchdogTimeout) // silence gives no signal
		if got := feeds() - before; got > 2 {
			t.Errorf("a stuck engine fed the watchdog %d times", got)
		}
		return nil
	}))
	w.waitFor("the feeds to go on", func() bool { return feeds() > before+3 })
	equal(w, "the exit status", daemon.signal(syscall.SIGTERM), 0)
	w.waitFor("the last message", func() bool { return strings.HasSuffix(said.String(), "STOPPING=1\n") })
}

func TestTheLogIsSplitByLevelAndTellsTheJournalEachPriority(t *testing.T) {
	t.Parallel()
	for format, want := range map[string]struct{ out, err string }{
		"text": {"<6>INFO\tOpenSwarm is running\t{\"data\": ", "<3>ERROR\talert\t{\"text\": \"The disk"},
		"json": {`<6>{"level":"info","time":"20`, `"msg":"alert","text":"The disk`},
	} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.set("log", "{format: "+format+"}")
			w.set("node", "{minFreeDiskMb: "+moreThanAnyDisk+"}")
			journal, err := os.Create(w.dir.Dir + "/journal")
			w.check(err)
			defer journal.Close()
			var stream syscall.Stat_t
			w.check(syscall.Stat(journal.Name(), &stream))
			w.env = append(w.env, fmt.Sprintf("JOURNAL_STREAM=%d:%d", stream.Dev, stream.Ino))
			daemon, stderr := w.command(t.Context(), "openswarmd"), &output{world: w}
			daemon.Stdout, daemon.Stderr = journal, stderr
			w.check(daemon.Start())
			w.waitFor("the alert", func() bool { return strings.Contains(stderr.String(), want.err) })
			w.check(daemon.Process.Signal(syscall.SIGTERM))
			w.check(daemon.Wait())
			w.contains(w.dir.Read("journal"), want.out, "<4>")
			w.lacks(w.dir.Read("journal"), "The disk")
			w.lacks(stderr.String(), "<6>", "<4>")
		})
	}
}

// withFakeSystemd puts programs on the PATH that note how they are called. The unit's state is in ~/state.
func (w *world) withFakeSystemd() *world {
	const note = "#!/bin/sh\necho \"${0##*/} $*\" >>~/calls\n"
	w.dir.Write(files{
		"state": "UnitFileState=\nActiveState=inactive\nMainPID=0\nNRestarts=0\n",
		"bin/systemctl": "#!/bin/sh\ncase $2 in show) exec cat ~/state;; esac\n" + note +
			`case $3 in restart) printf 'UnitFileState=enabled\nActiveState=active\nMainPID=77\nNRestarts=2\n' >~/state;; esac`,
		"bin/sudo":       note + `case $1 in install) cat "$4" >~/installed;; esac`,
		"bin/loginctl":   note,
		"bin/journalctl": "#!/bin/sh\necho \"$*\"",
	})
	return w
}

func TestTheServiceIsInstalledWithTheUsersPathAndRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withFakeSystemd()
	const unit = ".config/systemd/user/openswarm.service"
	w.fails(1, []string{"service", "status"}, "not installed")
	w.env = append(w.env, "ANTHROPIC_API_KEY=sk-ant-only-in-the-shell")
	w.fails(0, []string{"service", "install"}, "is running as openswarm.service", "does not get ANTHROPIC_API_KEY")
	w.contains(w.dir.Read(unit), "Type=notify", `ExecStart="`+binDir+`/openswarmd"`, `"PATH=`+w.dir.Dir+`/bin"`, `"OPENSWARM_HOME=`+w.dir.Dir+`/.openswarm"`)
	w.lacks(w.dir.Read(unit), "sk-ant")
	equal(w, "the status", decode[service.Status](w, w.cli("service", "status", "--json")),
		service.Status{Unit: "openswarm.service", Enabled: true, State: "active", PID: 77, Restarts: 2})
	equal(w, "logs", w.cli("service", "logs", "-f", "-n", "5"), "--no-pager --user-unit=openswarm.service --lines=5 --follow")
	equal(w, "errors", w.cli("service", "errors", "--json"), "--no-pager --user-unit=openswarm.service --lines=100 --priority=err --output=json")

	w.cli("service", "uninstall")
	_, err := os.Stat(w.dir.Dir + "/" + unit)
	equal(w, "the unit is gone", os.IsNotExist(err), true)
	equal(w, "calls", strings.ReplaceAll(w.dir.Read("calls"), "systemctl --user --quiet ", ""),
		"daemon-reload\nenable openswarm.service\nrestart openswarm.service\nloginctl enable-linger\ndisable --now openswarm.service\ndaemon-reload\n")
}

func TestTheSystemsServiceRunsAsTheUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withFakeSystemd()
	me, err := user.Current()
	if os.Getuid() == 0 {
		w.fails(1, []string{"service", "install", "--system"}, "without sudo")
		me, err = user.LookupId("65534")
	}
	w.check(err)
	w.becomeOrdinary()
	name := "openswarm@" + me.Username + ".service"
	w.cli("service", "install", "--system")
	w.contains(w.dir.Read("installed"), "User=%i", "ProtectSystem=full", `"PATH=`+w.dir.Dir+`/bin"`)
	w.contains(w.dir.Read("calls"), " /etc/systemd/system/"+name+"\n", "sudo systemctl --quiet restart "+name)
	w.contains(w.cli("service", "logs", "--system"), " --unit="+name)
}

func TestTheServiceIsNotInstalledWhereItCouldNotStart(t *testing.T) {
	t.Parallel()
	w, install := newWorld(t), []string{"service", "install"}
	w.fails(1, install, "start --detach")

	w.withFakeSystemd().start()
	w.fails(1, install, "already running outside")
	w.cli("stop")

	w.dir.Write(files{".config/systemd/user/openswarm.service": "[Service]\n"})
	w.fails(1, install, "left untouched")
	w.fails(1, []string{"service", "uninstall"}, "left untouched")

	w.withLinear()
	w.fails(2, install, "shell's variables", "LINEAR_API_KEY")
	w.expectCalls("")
}
