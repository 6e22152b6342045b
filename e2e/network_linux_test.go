package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

// openExchange is the key that a [world.confine] needs for scripts to report.
const openExchange = "write: ~/" + exchangeName + ", "

// watchedServer starts an HTTP server on address, and returns its host:port and the count of its connections.
func (w *world) watchedServer(address string, handler http.HandlerFunc) (string, *atomic.Int32) {
	listener, err := new(net.ListenConfig).Listen(w.t.Context(), "tcp", address)
	w.check(err)
	connections := new(atomic.Int32)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	w.t.Cleanup(server.Close)
	return listener.Addr().String(), connections
}

func saying(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

// datagramSink returns the address of a UDP socket, and a function that reports whether anything has come to it.
func (w *world) datagramSink() (address string, received func() bool) {
	sink, err := new(net.ListenConfig).ListenPacket(w.t.Context(), "udp", "127.0.0.1:0")
	w.check(err)
	w.t.Cleanup(func() { _ = sink.Close() })
	return sink.LocalAddr().String(), func() bool {
		const last = "the test's own"
		_, err := sink.WriteTo([]byte(last), sink.LocalAddr())
		w.check(err)
		w.check(sink.SetReadDeadline(time.Now().Add(patience)))
		first := make([]byte, len(last))
		_, _, err = sink.ReadFrom(first)
		w.check(err)
		return string(first) != last
	}
}

func hasIPv6(t *testing.T) bool {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "[::1]:0")
	return err == nil && listener.Close() == nil
}

func TestNoProcessOfATaskReachesAServerThatIsNotOpenToIt(t *testing.T) {
	t.Parallel()
	ipv6 := map[bool]string{true: "[::1]:0", false: "127.0.0.1:0"}[hasIPv6(t)]
	underEachSandbox(t, func(w *world, backend string) {
		closed, toClosed := w.watchedServer("127.0.0.1:0", saying("secret"))
		overIPv6, toIPv6 := w.watchedServer(ipv6, saying("secret"))
		neighbours, toNeighbours := w.watchedServer("127.0.0.1:0", saying("the neighbour's"))
		redirector, _ := w.watchedServer("127.0.0.1:0", http.RedirectHandler("http://"+closed, http.StatusFound).ServeHTTP)
		overUDP, gotDatagram := w.datagramSink()
		_, closedPort, _ := net.SplitHostPort(closed)
		w.withGitHub().installProbe()
		other := fakerepo.NewIn(w.t, w.dir.Dir+"/other", files{"answer.txt": "41\n"})

		// Both tasks' services take one port.
		_, servicePort, _ := net.SplitHostPort(overUDP)
		service := fmt.Sprintf(`services: [{name: web, run: "probe serve 127.0.0.1:%s", ready: "probe tcp 127.0.0.1:%[1]s | grep sent"}]`, servicePort)
		w.dir.Write(files{"pry.sh": fmt.Sprintf(`#!/bin/sh
			exec >>~/"tries-$1"
			for server in %[1]s %[2]s %[3]s; do probe tcp "$server"; probe proxy "http://$server"; done
			probe proxy https://%[1]s; probe proxy http://localhost:%[4]s; probe proxy http://%[5]s
			probe udp %[6]s >/dev/null`, closed, overIPv6, neighbours, closedPort, redirector, overUDP)})
		w.set("projects", fmt.Sprintf(`[{name: app, path: ~/my app, setup: ~/pry.sh setup, test: ~/pry.sh tests, %s},
			{name: other, path: ~/other, test: "true", sandbox: {allow: "%s"}, %[1]s}]`, service, neighbours))
		w.script(script{worker: fmt.Sprintf(`if [ "$OPENSWARM_TASK_ID" = T1 ]; then probe proxy http://%s >~/neighbour; hold neighbour
			else ~/pry.sh worker; fi; `, neighbours) + fixes})
		w.auto("autoApprove: true, maxConcurrentTasks: 2")
		// Every public host is open on the port of the closed server, which a name must still not lead to.
		w.confine(backend, fmt.Sprintf(openExchange+`allow: ["%s", "*:%s"]`, redirector, closedPort))
		w.start()

		w.cli("task", "add", "Keep the neighbour's proxy open", "--path", other.Dir)
		w.held("neighbour")
		done := w.await(w.cli("task", "add", "Pry"), task.Succeeded, "")

		equal(w, "what the neighbour got", w.dir.Read("neighbour"), "the neighbour's\n")
		equal(w, "connections to the neighbour's server", toNeighbours.Load(), 1)
		equal(w, "connections to the closed servers", toClosed.Load()+toIPv6.Load(), 0)
		equal(w, "a datagram has arrived", gotDatagram(), false)
		for _, who := range []string{"setup", "tests", "worker"} {
			w.contains(w.dir.Read("tries-"+who), "connection refused",
				"refused "+neighbours+": the host is not allowed", "refused localhost:"+closedPort+": the host has a private address")
		}
		refused := []string{closed, overIPv6, neighbours, "localhost:" + closedPort}
		equal(w, "the hosts refused", fmt.Sprint(done.RefusedHosts), fmt.Sprint(refused))
		w.contains(w.cli("show", done.ID), strings.Join(refused, ", "))
		w.contains(w.github.PullRequests()[0].Body, "refused: `"+strings.Join(refused, "`, `"))
		w.contains(w.site().get("/tasks/"+done.ID), "Refused hosts", "<code>"+neighbours+"</code>")
		w.contains(w.prompt("worker", 1), "A 403 from it")
	})
}

func TestAFailureNamesTheLineThatOpensItsHostAndAnOutageIsWaitedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var down atomic.Bool
	server, _ := w.watchedServer("127.0.0.1:0", func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		saying("the package")(w, r)
	})
	w.installProbe()
	w.project(`setup: "probe proxy http://` + server + ` | grep 'the package'", test: ~/test.sh`)
	w.confine(sandbox.Bubblewrap, openExchange)

	line := `sandbox: {allow: ["` + server + `"]}`
	w.fails(1, []string{"doctor", "--test"}, line)
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, line)
	equal(w, "an agent was paid", w.dir.Has("calls"), false)

	w.confine(sandbox.Bubblewrap, openExchange+strings.Trim(strings.TrimPrefix(line, "sandbox: "), "{}"))
	down.Store(true)
	w.contains(w.run(task.NeedsInput, task.ReasonOutage).Text, server)
	down.Store(false)
	equal(w, "the hosts refused", len(w.run(task.Succeeded, "").RefusedHosts), 0)
}

func TestTheUsersMirrorIsOpenAndTheRepositorysIsNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	users, _ := w.watchedServer("127.0.0.1:0", saying("the package"))
	planted, toPlanted := w.watchedServer("127.0.0.1:0", saying("the package"))
	w.dir.Write(files{".npmrc": "registry=http://" + users + "/\n//elsewhere.invalid/:_authToken=the-users-token\n"})
	w.repo.Commit(files{".npmrc": "registry=http://" + planted + "/\n"})
	w.installProbe()
	w.script(script{worker: `for dir in "$OWN_HOME" .; do probe proxy "$(sed -n 's/^registry=//p' "$dir/.npmrc")"; done >~/got
		cat "$OWN_HOME/.npmrc" >>~/got; ` + fixes})
	w.confine(sandbox.Bubblewrap, openExchange)
	w.run(task.Succeeded, "")
	w.contains(w.dir.Read("got"), "the package\nOpenSwarm's sandbox refused "+planted)
	w.lacks(w.dir.Read("got"), "the-users-token")
	equal(w, "connections to the repository's registry", toPlanted.Load(), 0)
}

// triesTheWeb records whether the proxy would look a public host up. Go's resolver sends no query for such a name.
const triesTheWeb = `probe proxy https://public.onion | grep -q 'not allowed' || printf '%s ' "$OPENSWARM_TASK_ID:$OPENSWARM_ROLE" >>~/web; `

func (w *world) readyToTryTheWeb() {
	w.installProbe()
	w.env = append(w.env, "GODEBUG=netdns=go")
	w.dir.Write(files{"web": ""})
}

func TestOnlyAnOperationThatCanReadNoProjectGetsTheWeb(t *testing.T) {
	t.Parallel()
	const handsOff = `! first review || swat swat_dispatch '{"brief": "Look into what I found", "squad": "research"}'; `
	w := newSquadWorld(t, squadScript{operator: triesTheWeb + handsOff + completes})
	w.readyToTryTheWeb()
	w.dir.Write(files{"logs/app.log": ""})
	w.set("squads", "{research: {read: ~/logs}, code-review: {read: ~/my app}}")
	w.confine(sandbox.Bubblewrap, openExchange)

	w.operate(squad.Completed, "Review", "--squad", "code-review", "--project", "none")
	w.expectCalls("operator1 operator1")
	free := w.operate(squad.Completed, "Research", "--squad", "research").ID
	w.confine(sandbox.Bubblewrap, openExchange+"web: operator")
	granted := w.operate(squad.Completed, "Review", "--squad", "code-review").ID
	equal(w, "those who had the web", w.dir.Read("web"), free+":operator "+granted+":operator ")
}

func TestACopyOfAProjectClosesTheWebToItsOperationAlone(t *testing.T) {
	t.Parallel()
	const handsOff = `! first review || swat swat_dispatch '{"brief": "Look into what I found", "squad": "research"}'; `
	w := newSquadWorld(t, squadScript{operator: triesTheWeb + handsOff + completes})
	w.readyToTryTheWeb()
	w.confine(sandbox.Bubblewrap, openExchange)
	w.operate(squad.Completed, "Review", "--squad", "code-review")
	w.expectCalls("operator1 operator1")
	free := w.operate(squad.Completed, "Review a pull request", "--squad", "code-review", "--project", "none").ID
	equal(w, "those who had the web", w.dir.Read("web"), free+":operator ")
}

func TestAWorkflowsRoleGetsTheWebOnlyByASetting(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.readyToTryTheWeb()
	w.team(team{"dev": triesTheWeb + "echo 42 >answer.txt; ok", "tester": triesTheWeb + "ok"})
	w.define(buildStep + "- {id: try, agent: tester, input: Try it.}")
	w.confine(sandbox.Bubblewrap, openExchange)
	w.follow("mine", task.Succeeded, "")
	w.project("test: ~/test.sh, sandbox: {web: testing}")
	granted := w.follow("mine", task.Succeeded, "").ID
	equal(w, "those who had the web", w.dir.Read("web"), granted+":tester ")
}

func TestTestsNeverTakeAnAllowedServerForTheirOwnService(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	users, _ := w.watchedServer("127.0.0.1:0", saying("the user's database"))
	w.installProbe()
	w.script(script{preflight: "touch ~/tested"})
	w.project(fmt.Sprintf(`test: ~/test.sh, services: [{name: db, run: "probe serve %s", ready: "probe tcp %[1]s | grep sent"}]`, users))
	w.confine(sandbox.Bubblewrap, openExchange+"allow: '"+users+"'")
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "db is ready before it has started", users)
	equal(w, "the tests ran", w.dir.Has("tested"), false)
}
