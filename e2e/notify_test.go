package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

const notifies = completes + `; swat swat_notify '{"message": "It is 42, @everyone."}'`

func TestNotificationsReachOpenClawAfterAnOutage(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: notifies})
	var tries atomic.Int32
	received := make(chan string, 9)
	gateway := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case tries.Add(1) == 1:
			rw.WriteHeader(http.StatusServiceUnavailable)
		case strings.Contains(string(body), "Refuse"):
			_, _ = io.WriteString(rw, `{"ok": false, "error": {"message": "unknown target"}}`)
		default:
			received <- fmt.Sprint(r.URL.Path, " ", r.Header.Get("Authorization"), " ", string(body))
			_, _ = io.WriteString(rw, `{"ok": true}`)
		}
	}))
	defer gateway.Close()
	w.dir.Write(files{
		".openclaw/openclaw.json": fmt.Sprintf("{gateway: {port: %d, auth: {token: 'claw'}}} // JSON5\n", gateway.Listener.Addr().(*net.TCPAddr).Port),
		".swat/.env":              "OPENCLAW_NOTIFY_TARGET=me\r\nOPENCLAW_NOTIFY_CHANNEL=signal\r\n",
	})
	c := w.connect("--notify", "openclaw")
	c.await(c.dispatch("Find it", "research"), squad.Completed)
	w.waitFor("the message", func() bool { return len(received) > 0 })
	equal(w, "the message", <-received, `/tools/invoke Bearer claw {"tool":"message","args":{"action":"send","target":"me","channel":"signal","message":"It is 42, @everyone."}}`)

	equal(w, "a client's own message", c.call("swat_notify", arguments{"message": "Hello."}), "notification sent")
	w.contains(<-received, "Hello.")
	c.fails("swat_notify", arguments{"message": "Refuse this."}, "unknown target")
	equal(w, "the desktop's", w.dir.Read("desktop"), "")
}

func TestNotificationsReachDiscordWithoutADaemon(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: notifies}).withDiscord()
	w.set("operations", "{notify: discord}")
	c := w.connect()
	id := c.dispatch("Find it", "research")
	posted := func() string { return fmt.Sprint(w.discord.Messages()) }
	w.waitFor("the report", func() bool { return strings.Contains(posted(), "is done") })
	c.call("swat_notify", arguments{"message": "Hello."})
	w.contains(posted(), id, "It is 42", "The report of research", "Hello.")
	equal(w, "the reports of its end", strings.Count(posted(), "is done"), 1)
	equal(w, "the desktop's", w.dir.Read("desktop"), "")
}

func TestAMissingDesktopOrAgentIsSaid(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: notifies})
	c := w.connect("--runtime", "copilot")
	waiting := c.dispatch("Find it", "research")
	w.await(waiting, task.Waiting, task.ReasonMissingAgent)
	w.contains(w.desktop(1)[0], "Operation "+waiting+" needs you", "@github/copilot")
	c.call("swat_notify", arguments{"message": `-u \n`, "operation_id": waiting})
	equal(w, "a client's own message", w.desktop(2)[1], "OpenSwarm "+waiting+`: -u \\n`+"\n")

	w.check(os.Remove(w.dir.Dir + "/bin/notify-send"))
	c.fails("swat_notify", arguments{"message": "Hello."}, "install notify-send")
	id := w.operate(squad.Completed, "Find it", "--squad", "research").ID
	w.waitFor("the note", func() bool { return strings.Contains(w.cli("show", id), "the desktop cannot be notified") })
}
