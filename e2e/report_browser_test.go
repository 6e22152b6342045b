//go:build browser

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

// pryingReport says which of the dashboard's things its script can read.
const pryingReport = `<h1>Findings</h1><script>
const reached = Object.entries({cookie: () => document.cookie, storage: () => localStorage.length, page: () => parent === window ? null.x : parent.document.title})
	.filter(([, read]) => { try { read(); return true } catch { return false } }).map(([name]) => name);
document.title = "origin " + origin + ", reached " + (reached.join() || "nothing");
parent.postMessage(document.title, "*");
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
	evaluate[bool](b, `addEventListener("message", event => window.told = event.data), true`)

	working.release()
	b.sees(".title .badge", "Completed")
	const confined = "origin null, reached nothing"
	w.waitFor("the report's script", func() bool { return evaluate[string](b, `window.told ?? ""`) != "" })
	equal(w, "in its frame", evaluate[string](b, `window.told`), confined)
	b.do(chromedp.Navigate(fmt.Sprint(w.site().address, "/operations/", id, "/report")))
	b.sees("h1", "Findings")
	equal(w, "on its own", evaluate[string](b, `document.title`), confined)
}
