package index

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/registry/parse"
	"github.com/openswarm/openswarm/internal/registry/resolve"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// fewFiles are parsed sooner than one more snapshot is read in the hope of finding them.
const fewFiles = 20

// snapshot is an index with what it was resolved from, which only a later build needs.
type snapshot struct {
	index Index
	links []source.Links
}

// builder fills a snapshot in.
type builder struct {
	snapshot
	// wanted has the numbers of the files that wait for each blob's facts.
	wanted map[parse.File][]int
}

// build indexes a tree. It parses only the blobs that it does not find in the snapshots at the earlier paths.
func build(ctx context.Context, pool parse.Pool, tree string, earlier []string) (*snapshot, error) {
	var latest *snapshot
	var reading sync.WaitGroup
	if len(earlier) > 0 {
		reading.Go(func() { latest = donorAt(earlier[0]) }) // it takes as long as the listing
	}
	listing, err := pool.Stored.Files(ctx, tree)
	b := newBuilder(listing)
	reading.Wait()
	if err != nil {
		return nil, err
	}
	for i, path := range earlier {
		if i == 0 {
			b.borrowFrom(latest)
		} else if len(b.wanted) > fewFiles {
			b.borrowFrom(donorAt(path))
		}
	}
	// Few repositories are partial clones, so only a failure makes the question worth a process.
	err = b.parseRest(ctx, pool)
	if err != nil && b.passOverLacking(ctx, pool, tree) {
		err = b.parseRest(ctx, pool)
	}
	if err != nil {
		return nil, err
	}
	files := make([]resolve.File, len(listing))
	for i, file := range b.index.Files {
		files[i] = resolve.File{Path: file.Path, Links: b.links[i]}
	}
	b.index.Graph = resolve.Resolve(files)
	return &b.snapshot, nil
}

// donorAt returns an empty snapshot in place of one that cannot be read.
func donorAt(path string) *snapshot {
	if donor, err := readSnapshot(path); err == nil {
		return donor
	}
	return &snapshot{}
}

func newBuilder(listing []guard.File) *builder {
	slices.SortFunc(listing, func(a, b guard.File) int { return strings.Compare(a.Path, b.Path) })
	b := &builder{wanted: make(map[parse.File][]int, len(listing))}
	b.index.Files, b.links = make([]File, len(listing)), make([]source.Links, len(listing))
	for i, entry := range listing {
		file := &b.index.Files[i]
		file.Path, file.IsTest, file.Role = entry.Path, source.IsTest(entry.Path), source.RoleOf(entry.Path)
		switch format := source.FormatOf(entry.Path); {
		case source.IsVendored(entry.Path):
			file.Status = source.Vendored
		case source.IsGenerated(entry.Path):
			file.Status = source.Generated
		case parse.Reads(format) && !source.IsFixture(entry.Path):
			file.Blob = entry.ID
			b.wanted[file.input()] = append(b.wanted[file.input()], i)
		}
	}
	return b
}

func (f *File) input() parse.File { return parse.File{Blob: f.Blob, Format: source.FormatOf(f.Path)} }

func (b *builder) fill(input parse.File, facts source.Facts) {
	for _, i := range b.wanted[input] {
		b.index.Files[i].Outline, b.links[i] = facts.Outline, facts.Links
	}
	delete(b.wanted, input)
}

func (b *builder) borrowFrom(donor *snapshot) {
	for i, file := range donor.index.Files {
		if file.Blob != "" && file.Status != source.Unread {
			b.fill(file.input(), source.Facts{Outline: file.Outline, Links: donor.links[i]})
		}
	}
}

// passOverLacking reports whether any wanted blob is one that a partial clone lacks.
func (b *builder) passOverLacking(ctx context.Context, pool parse.Pool, tree string) bool {
	lacking, _ := pool.Stored.Missing(ctx, tree) // the failure that led here says more
	before := len(b.wanted)
	for input := range b.wanted {
		if lacking[input.Blob] {
			b.fill(input, source.Facts{Outline: source.Outline{Status: source.Unread}})
		}
	}
	return len(b.wanted) < before
}

func (b *builder) parseRest(ctx context.Context, pool parse.Pool) error {
	inputs := make([]parse.File, 0, len(b.wanted))
	for input := range b.wanted { // in no order, which spreads the large files over the parsers
		inputs = append(inputs, input)
	}
	facts, err := pool.Parse(ctx, inputs)
	if err != nil {
		return err
	}
	for i, input := range inputs {
		b.fill(input, facts[i])
	}
	return nil
}
