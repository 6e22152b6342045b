//go:build browser

package e2e_test

import "testing"

// pryingReport says which of the dashboard's things its script can read.
const pryingReport = `<h1>Findings</h1><script>
const reached = Object.entries({cookie: () => document.cookie, storage: () => localStorage.length, page: () => parent.document.title})
	.filter(([, read]) => { try { read(); return true } catch { return false } }).map(([name]) => name);
const told = {reached: "origin " + origin + ", reached " + (reached.join() || "nothing")};
setInterval(() => parent.postMessage(told, "*"), 20);
</script>`

func TestABrowserShowsAReportThatReachesNothingOfTheDashboards(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `hold working; cat ~/prying.html >report.html; claim completed`})
	w.dir.Write(files{"prying.html": pryingReport})
	w.start()
	id := w.cli("squad", "dispatch", "Pry", "--squad", "research")
	working := w.held("working")
	b := w.browse()
	b.click("a", "Operations")
	b.click("a", id)
	b.sees(".title .badge", "Active")

	working.release()
	b.sees(".title .badge", "Completed")
	const confined = "origin null, reached nothing"
	equal(w, "in its frame", b.askReport(), confined)
	b.click("a", "Open the report on its own")
	b.sees("iframe.whole", "")
	equal(w, "on its own", b.askReport(), confined)
}

// askReport returns what the script of the [pryingReport] in the page's frame has reached.
func (b browser) askReport() (answer string) {
	b.t.Helper()
	evaluate[bool](b, `addEventListener("message", event => window.told = event.data.reached ?? window.told), true`)
	b.waitFor("the report's script", func() bool {
		answer = evaluate[string](b, `window.told ?? ""`)
		return answer != ""
	})
	return answer
}
