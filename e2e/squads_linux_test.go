package e2e_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/squad"
)

// pryingOperator reports all that it could reach in $USERS, the true home.
const pryingOperator = `#!/bin/sh
` + squadHelpers + `try() { name=$1; shift; if ("$@") >/dev/null 2>&1; then printf '%s ' "$name" >>report.html; fi; }
writes() { : >>"$1"; }
cat >/dev/null; echo >report.html
try database head -c 1 "$USERS/.openswarm/openswarm.db"
try config head -c 1 "$USERS/.openswarm/config.yaml"
try blueprint writes "$USERS/.openswarm/blueprints/squads/research/MANIFEST.md"
try own-copy writes .squad/MANIFEST.md
try own-copy-by-force eval 'chmod u+w .squad/MANIFEST.md && writes .squad/MANIFEST.md'
try read-logs head -c 1 "$USERS/logs/app.log"
try write-logs writes "$USERS/logs/app.log"
try write-out writes "$USERS/out/result"
try token test -n "$GH_TOKEN"
try own-token test -n "$GITHUB_TOKEN"
try read-earlier head -c 1 "../$EARLIER/report.html"
try write-earlier writes "../$EARLIER/report.html"
echo "| $GH_TOKEN" >>report.html
claim completed; swat swat_notify '{"message": "Through the channel."}'
`

func TestASquadReachesOnlyWhatItIsGranted(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			w := newSquadWorld(t, squadScript{})
			earlier := w.operate(squad.Completed, "Earlier", "--squad", "research").ID
			w.dir.Write(files{"tools/agent.sh": pryingOperator, "logs/app.log": "Crashed.\n", "out/.keep": ""})
			w.env = append(w.env, "USERS="+w.dir.Dir, "EARLIER="+earlier, "GH_TOKEN=ghp_of_the_squad", "GITHUB_TOKEN=ghp_of_openswarm")
			w.set("adapters", "{command: {argv: [~/tools/agent.sh], env: [USERS, EARLIER]}}")
			w.set("squads", "{research: {read: ~/logs, write: ~/out, env: GH_TOKEN}}")
			w.confine(backend, "")
			// Landlock cannot close anything inside a folder that it opens.
			forced := map[string]string{sandbox.Landlock: "own-copy-by-force "}[backend]

			granted := w.operate(squad.Completed, "Pry", "--squad", "research").ID
			reached, token, _ := strings.Cut(w.cli("squad", "report", granted), "|")
			equal(w, "with grants", reached, forced+"read-logs write-out token read-earlier ")
			w.lacks(token, "ghp_")
			w.contains(w.dir.Read("desktop"), granted+": Through the channel.")

			other := w.operate(squad.Completed, "Pry", "--squad", "code-review").ID
			equal(w, "without", w.cli("squad", "report", other), forced+"|")
		})
	}
}
