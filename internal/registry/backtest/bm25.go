package backtest

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// Okapi BM25's usual parameters.
const (
	saturation   = 1.2  // k1
	lengthWeight = 0.75 // b
)

const maxDocumentBytes = 1 << 20

// document is a file's path and content, in the same words as the registry splits them into.
type document struct {
	path   string
	counts map[source.Word]int32
	length int
}

func documentOf(path string, content []byte) document {
	spellings := map[string]int32{}
	d := document{path: path, counts: map[source.Word]int32{}}
	for text := range source.Split(path + " " + string(content)) {
		spellings[text]++
		d.length++
	}
	for text, count := range spellings {
		d.counts[source.WordOf(text)] += count
	}
	return d
}

// corpus reads the documents of one tree after another. It keeps those of the last, which the next mostly shares.
type corpus struct {
	stored git.ObjectReader
	last   map[version]document
}

type version struct{ path, blob string }

// documentsOf returns a document for each file of a tree. One that is binary, oversized or missing has only its path.
func (c *corpus) documentsOf(ctx context.Context, tree string) ([]document, error) {
	files, err := c.stored.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	current := make(map[version]document, len(files))
	var unread []guard.File
	var ids []string
	for _, file := range files {
		key := version{path: file.Path, blob: file.ID}
		if known, ok := c.last[key]; ok {
			current[key] = known
		} else {
			unread, ids = append(unread, file), append(ids, file.ID)
		}
	}
	err = c.stored.ReadBlobs(ctx, ids, maxDocumentBytes, func(blob git.Blob) error {
		file := unread[0]
		unread = unread[1:]
		if bytes.IndexByte(blob.Content, 0) >= 0 {
			blob.Content = nil
		}
		current[version{path: file.Path, blob: file.ID}] = documentOf(file.Path, blob.Content)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.last = current
	documents := make([]document, len(files))
	for i, file := range files {
		documents[i] = current[version{path: file.Path, blob: file.ID}]
	}
	return documents, nil
}

// bm25 returns the paths of the documents that share a word with the text, best first.
func bm25(documents []document, text string) []string {
	totalLength := 0
	for _, d := range documents {
		totalLength += d.length
	}
	total := float64(len(documents))
	scores := make([]float64, len(documents))
	query := documentOf("", []byte(text))
	for _, word := range slices.Sorted(maps.Keys(query.counts)) { // a sum's rounding depends on its order
		var holders []int
		for i, d := range documents {
			if d.counts[word] > 0 {
				holders = append(holders, i)
			}
		}
		rarity := math.Log(1 + (total-float64(len(holders))+0.5)/(float64(len(holders))+0.5))
		for _, i := range holders {
			count := float64(documents[i].counts[word])
			relativeLength := float64(documents[i].length) * total / float64(totalLength)
			damping := saturation * (1 - lengthWeight + lengthWeight*relativeLength)
			scores[i] += float64(query.counts[word]) * rarity * count * (saturation + 1) / (count + damping)
		}
	}

	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	paths := make([]string, len(order))
	for place, i := range order {
		paths[place] = documents[i].path
	}
	return paths
}
