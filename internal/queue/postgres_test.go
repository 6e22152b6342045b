//go:build postgres

package queue_test

import (
	"testing"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
)

func TestRiverWakesAndCancelsAcrossTheNodesOfASharedDatabase(t *testing.T) {
	t.Parallel()
	w := startConsumer(t, fakedatabase.URL(t))
	otherNode := queue.New(w.db)
	jobID := w.insert(t, otherNode, "remote")
	expect(t, w.started, "remote")
	must(t, w.db.Update(t.Context(), func(tx *store.Tx) error { return otherNode.In(tx).Interrupt(t.Context(), jobID) }))
	expect(t, w.stopped, "remote")
}
