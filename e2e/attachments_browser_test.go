//go:build browser

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/openswarm/openswarm/pkg/task"
)

func TestABrowserAttachesFilesToANewTask(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	b := w.browse()
	b.click("a", "New task")
	b.sees("h1", "New task")
	choose := func(name string, size int) {
		evaluate[bool](b, fmt.Sprintf(`{
			const chosen = new DataTransfer();
			chosen.items.add(new File([new Uint8Array(%d)], %q));
			document.querySelector("input[type=file]").files = chosen.files;
		} true`, size, name))
	}
	choose("film.mov", task.MaxAttachmentBytes+1)
	b.do(chromedp.SendKeys("//input[@name='title']", "Fix it\r"))
	b.sees(".error", "film.mov is over the limit")
	choose("crash.log", 12)
	b.click("button", "Add task")
	b.sees("li", "crash.log (12 B)")
	equal(w, "the title", w.show("T1").Title, "Fix it")
}
