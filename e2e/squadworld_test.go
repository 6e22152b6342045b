package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
)

// squadScript is a [script] for an operation's agents. They may also use $id, and these:
//
//	swat TOOL JSON  calls the operation's own MCP server, as its .mcp.json has it, and prints the reply
//	report          writes the report
//	claim STATUS    sets the status and a summary in OPERATION.md
type squadScript struct {
	classifier, operator string
}

const squadHelpers = `id=$OPENSWARM_TASK_ID
swat() {
	own=$(tr -d '\n' <.mcp.json | sed 's/.*"swat": *{[^}]*"command": *\("[^"]*"\), *"args": *\[ *\("[^"]*"\), *\("[^"]*"\).*/\1 \2 \3/')
	printf '%s\n' '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}' \
		'{"jsonrpc":"2.0","method":"notifications/initialized"}' \
		'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'"$1"'","arguments":'"$2"'}}' | eval "$own" | grep '"id":1'
}
report() { echo "<h1>Report of $id</h1>" >report.html; }
claim() { sed -i "s/^status:.*/status: $1/; s/^summary:.*/summary: Found: the answer is 42./" OPERATION.md; }
`

const completes = `report; claim completed`

// newSquadWorld has the two shipped squads, and a desktop that writes its notifications to a file.
func newSquadWorld(tb testing.TB, s squadScript) *world {
	tb.Helper()
	w := newWorld(tb)
	w.dir.Write(files{"bin/notify-send": "#!/bin/sh\nprintf '%s: %s\\n' \"$2\" \"$(printf %s \"$3\" | tr '\\n' ' ')\" >>~/desktop\n", "desktop": ""})
	w.squadScript(s)
	return w
}

func (w *world) squadScript(s squadScript) {
	w.dir.Write(files{"agent.sh": shellHelpers + squadHelpers + fmt.Sprintf(`cat >~/"prompt-$OPENSWARM_ROLE-$i"
echo "$OPENSWARM_ROLE$i${OPENSWARM_MODEL:+:$OPENSWARM_MODEL}" >>~/calls
case $OPENSWARM_ROLE in
classifier) %s ;;
operator) %s ;;
esac
`, cmp.Or(s.classifier, `echo '{"squad": "research", "references": [], "reason": "It is a question."}'`), cmp.Or(s.operator, completes))})
}

// client is an MCP client, with the server that it has started.
type client struct {
	*process
	session *mcp.ClientSession
}

func (w *world) connect(args ...string) *client {
	w.t.Helper()
	return w.connectAs(mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil), nil, args...)
}

func (w *world) connectAs(as *mcp.Client, options *mcp.ClientSessionOptions, args ...string) *client {
	w.t.Helper()
	cmd := w.command(context.Background(), "openswarm", append([]string{"mcp"}, args...)...)
	in, err := cmd.StdinPipe()
	w.check(err)
	out, err := cmd.StdoutPipe()
	w.check(err)
	c := &client{process: w.watch(cmd)}
	c.session, err = as.Connect(context.Background(), &mcp.IOTransport{Reader: out, Writer: in}, options)
	w.check(err)
	return c
}

// leave returns the server's exit status.
func (c *client) leave() int {
	_ = c.session.Close() // the pipes close with the server, too
	return c.wait()
}

// arguments holds the arguments of a tool call, by name.
type arguments map[string]any

func (c *client) try(tool string, args arguments) (text string, failed bool) {
	c.world.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	c.world.check(err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c *client) call(tool string, args arguments) string {
	c.world.t.Helper()
	text, failed := c.try(tool, args)
	if failed {
		c.world.t.Fatalf("%s: %s", tool, text)
	}
	return text
}

func (c *client) fails(tool string, args arguments, want ...string) {
	c.world.t.Helper()
	text, failed := c.try(tool, args)
	equal(c.world, tool+" failed with "+text, failed, true)
	c.world.contains(text, want...)
}

// dispatch returns the operation's id. The squad may be empty.
func (c *client) dispatch(brief, to string) string {
	c.world.t.Helper()
	first, rest, _ := strings.Cut(c.call("swat_dispatch", arguments{"brief": brief, "squad": to}), "\n")
	c.world.contains(first, "Operation queued.")
	return decode[squad.Operation](c.world, rest).ID
}

func (c *client) operations(args arguments) squads.Operations {
	c.world.t.Helper()
	return decode[squads.Operations](c.world, c.call("swat_ops", args))
}

// await waits until an operation has the given status.
func (c *client) await(id string, status squad.Status) (found squad.Operation) {
	c.world.t.Helper()
	c.world.waitFor(id+" to be "+string(status), func() bool {
		all := c.operations(nil).Operations
		found = all[slices.IndexFunc(all, func(o squad.Operation) bool { return o.ID == id })]
		if found.Status == squad.Failed && status != squad.Failed {
			c.world.t.Fatalf("%s failed: %s\n%s", id, found.Reason, c.world.cli("logs", id))
		}
		return found.Status == status
	})
	return found
}

// desktop waits until at least count notifications have been shown, and returns all of them.
func (w *world) desktop(count int) []string {
	w.t.Helper()
	w.waitFor("a notification", func() bool { return strings.Count(w.dir.Read("desktop"), "\n") >= count })
	return slices.Collect(strings.Lines(w.dir.Read("desktop")))
}

// operate dispatches from the command line, waits, and returns the operation as it ends.
func (w *world) operate(status squad.Status, args ...string) squad.Operation {
	w.t.Helper()
	r := w.try(append([]string{"squad", "dispatch", "--wait", "--json"}, args...)...)
	if r.stdout == "" {
		w.t.Fatalf("dispatch exited %d:\n%s", r.code, r.stderr)
	}
	o := decode[squad.Operation](w, r.stdout)
	if o.Status != status || (r.code == 0) != (status == squad.Completed) {
		w.t.Fatalf("it is %s with exit status %d, want %s:\n%s\n%s", o.Status, r.code, status, r.stderr, w.cli("logs", o.ID))
	}
	return o
}

// inFolder reads a file of an operation's folder.
func (w *world) inFolder(id, name string) string {
	return w.dir.Read(".openswarm/operations/" + id + "/" + name)
}

// triageFiles are a library or a marketplace with one squad, whose skill needs a second.
var triageFiles = files{
	"squads/triage/MANIFEST.md":             "---\nname: triage\ndescription: Reads logs: finds the cause\ndependencies:\n  skills: [sop]\naccess:\n  env: [LOG_TOKEN]\n---\n## Domain\n\nLogs.\n",
	"skills/sop/SKILL.md":                   "---\nname: sop\ndescription: Works step by step\ndependencies:\n  skills:\n    - notes\n---\nCount on both hands.\n",
	"skills/notes/SKILL.md":                 "---\nname: notes\ndescription: Keeps notes\nprereq: references/SETUP.md\n---\nWrite it down.\n",
	"skills/sop/hooks/copilot/hooks.json":   `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": ".github/hooks/sop.sh", "timeout": 20}]}}`,
	"skills/sop/hooks/copilot/sop.sh":       "#!/bin/sh\necho sop >>hooked\n",
	"skills/sop/hooks/gemini/hooks.json":    `{"hooks": {"BeforeTool": [{"matcher": ".*", "hooks": [{"type": "command", "command": ".gemini/hooks/sop.sh", "name": "sop"}]}]}}`,
	"skills/sop/hooks/gemini/sop.sh":        "#!/bin/sh\necho sop >>hooked; echo '{}'\n",
	"skills/sop/hooks/claude/hooks.json":    `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": ".claude/hooks/sop.sh"}]}]}}`,
	"skills/sop/hooks/claude/sop.sh":        "#!/bin/sh\necho sop >>hooked\n",
	"skills/sop/hooks/codex/hooks.json":     `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ".codex/hooks/sop.sh"}]}]}}`,
	"skills/sop/hooks/codex/sop.sh":         "#!/bin/sh\necho sop >>hooked\n",
	"skills/notes/hooks/copilot/hooks.json": `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": ".github/hooks/sop.sh"}]}}`,
	"skills/notes/hooks/copilot/sop.sh":     "#!/bin/sh\r\necho notes >>hooked\r\n",
	"skills/notes/hooks/gemini/hooks.json":  `{"hooks": {"BeforeTool": [{"matcher": ".*", "hooks": [{"type": "command", "command": "echo notes >>hooked", "name": "notes"}]}]}}`,
}

// under returns the files in a folder.
func under(dir string, some files) files {
	moved := files{}
	for name, content := range some {
		moved[dir+"/"+name] = content
	}
	return moved
}

func (w *world) installTriage() {
	w.t.Helper()
	w.dir.Write(under("market", triageFiles))
	w.cli("squad", "install", "triage", "--marketplace", w.dir.Dir+"/market")
}
