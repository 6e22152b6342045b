package backtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/interval"
)

func TestIntervals(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		got  interval.Estimate
		want string
	}{
		{shareOf(8, 10).Estimate, "0.800 0.490 0.943"},
		{shareOf(0, 10).Estimate, "0.000 0.000 0.278"},
		{shareOf(0, 0).Estimate, "0.000 0.000 1.000"},
		{pairedDifference(20, 5, 100), "0.150 0.053 0.241"},
		{pairedDifference(0, 0, 8), "0.000 -0.196 0.196"},
	} {
		if got := fmt.Sprintf("%.3f %.3f %.3f", c.got.Value, c.got.Low, c.got.High); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestBM25FavoursRareWordsRepeatsAndShortFiles(t *testing.T) {
	t.Parallel()
	documents := []document{
		documentOf("1", []byte("common "+strings.Repeat("other ", 20))),
		documentOf("2", []byte("common other")),
		documentOf("3", []byte("common common")),
		documentOf("4", []byte("rareWords")),
		documentOf("5", []byte("other")),
	}
	if got, want := bm25(documents, "Common and rare"), []string{"4", "3", "2", "1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
