package e2e_test

import (
	"fmt"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) commitShop(importers int) {
	shop := files{
		"go.mod":              "module example.com/shop\n",
		"price/price.go":      "package price\nfunc RoundPrice() {}\n",
		"price/price_test.go": "package price\nimport \"testing\"\nfunc TestIt(t *testing.T) { RoundPrice() }\n",
		"mail/mail.go":        "package mail\nfunc SendReceipt() {}\n",
		"mail/broken.go":      "package mail\nfunc {{{\n",
		"main.go":             "package main\nimport \"example.com/shop/mail\"\nfunc main() { mail.SendReceipt() }\n",
	}
	for i := range importers {
		shop[fmt.Sprintf("cart%d/cart.go", i)] = "package cart\nimport \"example.com/shop/price\"\nfunc Total() { price.RoundPrice() }\n"
	}
	w.repo.Commit(shop)
}

func TestTheDraftGetsTheTasksImpactAndTheReviewerThatOfTheDiff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitShop(300)
	w.script(script{worker: "echo '// Done.' >>mail/mail.go"})
	w.cli("run", "RoundPrice rounds down")
	draft, review := w.prompt("draft", 1), w.prompt("reviewer", 1)
	w.contains(draft, "Code Registry", "\nprice/price.go\n", "cart0/cart.go", " more\n", "price/price_test.go")
	equal(w, "the Draft's prompt stays small", len(draft) < 8000, true)
	w.contains(review, "nearest first\">\n", "\nmain.go\n")
	w.lacks(review, "cart0")
}

func TestATaskGoesOnWithoutTheRegistry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitShop(1)
	w.dir.Write(files{".openswarm/registry": "in the way"})
	w.contains(w.cli("logs", w.run(task.Succeeded, "").ID), "Going on without the Code Registry")
}

func TestTasksWhoseTopFilesOverlapDoNotRunAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitShop(1)
	w.auto("autoApprove: true")
	w.script(script{worker: "hold $OPENSWARM_TASK_ID; " + fixes})
	w.start()
	w.cli("task", "add", "RoundPrice rounds down")
	first := w.held("T1")
	w.cli("task", "add", "Tidy up", "--body", "See price/price.go.")
	w.cli("task", "add", "SendReceipt sends two")
	w.held("T3")
	w.await("T2", task.Queued, task.ReasonOverlap)
	w.contains(w.cli("why", "T2"), "price/price.go", "T1, which is running")
	w.contains(w.cli("limits"), "rateLimit.maxTasks: 2 of 10")
	first.release()
	w.held("T2").release()
	equal(w, "reports of its start", countEvents(w.await("T2", task.Succeeded, ""), task.EventStarted), 1)
}

func TestARunThatWaitsForAnOverlapKeepsItsCommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitShop(1)
	w.script(script{worker: "if first work; then hold working; fi; " + fixes})
	w.spawn("openswarm", "run", "RoundPrice rounds down")
	working := w.held("working")
	later := w.spawn("openswarm", "run", "RoundPrice rounds up")
	w.await("T2", task.Queued, task.ReasonOverlap)
	w.repo.Git("switch", "--create", "private")
	w.repo.Commit(files{"private-notes": ""})
	working.release()
	equal(w, "exit status", later.wait(), 0)
	w.contains(later.output.String(), "T1, which is running")
	w.lacks(w.repo.Git("ls-tree", w.show("T2").Branch), "private-notes")
}

func TestTheDraftsImpactComesFromTheHistoryOfItsBaseAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitShop(1)
	change := func(message, path string) {
		w.repo.Write(files{path: w.repo.Read(path) + "//\n"})
		w.repo.Git("commit", "--quiet", "--all", "--message="+message)
	}
	change("Stop the flicker", "cart0/cart.go")
	w.repo.Git("branch", "old")
	change("Stop the flicker", "mail/broken.go")
	w.script(script{worker: fixes})
	w.cli("run", "The screen flickers")
	w.contains(w.prompt("draft", 1), "\ncart0/cart.go\n", "\nmail/broken.go\n")
	w.cli("run", "It flickers", "--base", "old")
	w.contains(w.prompt("draft", 1), "\ncart0/cart.go\n")
	w.lacks(w.prompt("draft", 1), "mail/broken.go")
}
