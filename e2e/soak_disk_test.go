//go:build soak && linux

package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

// roomyDisk takes memory only as it is filled.
const roomyDisk = "size=16g"

// disk holds one machine's data directory.
type disk struct {
	world *world
	dir   string
}

func (w *world) mountDisk(machine string) disk {
	d := disk{world: w, dir: w.dir.Dir + "/machines/" + machine}
	w.check(os.MkdirAll(d.dir, 0o700))
	if err := syscall.Mount("soak", d.dir, "tmpfs", 0, roomyDisk); err != nil {
		w.t.Fatalf("cannot mount a disk that can be filled (%v); `make soak` gives the test a mount namespace", err)
	}
	w.t.Cleanup(func() { w.check(syscall.Unmount(d.dir, syscall.MNT_DETACH)) })
	return d
}

// setFull shrinks the disk to what it holds. Whatever is deleted meanwhile makes a little room.
func (d disk) setFull(on bool) {
	for size := roomyDisk; ; {
		if on {
			var state syscall.Statfs_t
			d.world.check(syscall.Statfs(d.dir, &state))
			size = fmt.Sprint("nr_blocks=", state.Blocks-state.Bfree)
		}
		if err := syscall.Mount("soak", d.dir, "tmpfs", syscall.MS_REMOUNT, size); !on || !errors.Is(err, syscall.EINVAL) { // or it has just grown
			d.world.check(err)
			return
		}
	}
}

// It runs alone, since a soak restarts the server.
func TestSoakFindsAnOperationWaitingOutAFullDisk(t *testing.T) { //nolint:paralleltest // See above.
	w := newSquadWorld(t, squadScript{classifier: `hold choosing; echo '{"squad": "research", "references": [], "reason": "It fits."}'`}).asCluster("")
	own := w.mountDisk("a")
	w.startOn("a")
	id := w.cli("squad", "dispatch", "Find it")
	classifier := w.held("choosing")
	own.setFull(true)
	classifier.release()
	w.waitFor("the launch to fail", func() bool { return countEvents(w.show(id), task.EventWaiting) > 0 })
	own.setFull(false)
	w.await(id, task.Succeeded, "")
	w.expectCalls("classifier1 operator1")
}

// Git does not say why it could not write a worktree's file.
func TestSoakFindsACheckoutWaitingForRoom(t *testing.T) { //nolint:paralleltest // As above.
	w := newWorld(t).asCluster("test: ~/test.sh")
	w.auto("autoApprove: true")
	w.set("node", "{minFreeDiskMb: 0}")
	w.repo.Commit(files{"large": strings.Repeat("0", 8<<20)})
	own := w.mountDisk("a")
	w.check(syscall.Mount("soak", own.dir, "tmpfs", syscall.MS_REMOUNT, "size=4m"))
	w.startOn("a")
	id := w.addTo("app", "Fix the answer")
	w.waitFor("the checkout to fail", func() bool { return strings.Contains(w.cli("show", id), "unable to write file") })
	own.setFull(false)
	w.await(id, task.Succeeded, "")
}
