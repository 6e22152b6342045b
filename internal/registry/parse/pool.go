package parse

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/registry/source"
)

const (
	defaultPatience = 10 * time.Second
	maxChildren     = 4
	// filesPerChild is how many files make another child worth its start.
	filesPerChild = 100
	// maxDeaths bounds the children that one share of the files may cost.
	maxDeaths = 10
)

// File is a blob to parse, in a format that this build [Reads].
type File struct {
	Blob   string
	Format source.Format
}

// Pool parses the blobs of one repository.
type Pool struct {
	Runner *proc.Runner
	Stored git.ObjectReader
	// Patience is how long one file may take. Zero is a default, many times what the largest needs.
	Patience time.Duration
}

// Parse returns the facts of each file. One that crashes or hangs its parser is
// [source.Faulty], which is no error.
func (p Pool) Parse(ctx context.Context, files []File) ([]source.Facts, error) {
	facts := make([]source.Facts, len(files))
	size := len(files)/min(len(files)/filesPerChild+1, runtime.GOMAXPROCS(0), maxChildren) + 1
	group, ctx := errgroup.WithContext(ctx)
	for start := 0; start < len(files); start += size {
		group.Go(func() error {
			share, err := p.parseShare(ctx, files[start:min(start+size, len(files))])
			copy(facts[start:], share)
			return err
		})
	}
	return facts, group.Wait()
}

// parseShare blames a file only for its second death, since the first may have been the machine's doing.
func (p Pool) parseShare(ctx context.Context, files []File) ([]source.Facts, error) {
	var facts []source.Facts
	suspect := -1
	for deaths := 0; len(facts) < len(files) && deaths < maxDeaths; deaths++ {
		answers, err := p.runChild(ctx, files[len(facts):])
		if err != nil {
			return nil, err
		}
		facts = append(facts, answers...)
		if len(facts) == suspect {
			facts = append(facts, only(source.Faulty))
		} else {
			suspect = len(facts)
		}
	}
	return append(facts, slices.Repeat([]source.Facts{only(source.Unread)}, len(files)-len(facts))...), nil
}

// runChild returns the answers that one child gives before it ends, in whatever way.
func (p Pool) runChild(ctx context.Context, files []File) ([]source.Facts, error) {
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fed := make(chan error, 1)
	go func() { fed <- errors.Join(p.feed(ctx, files, gob.NewEncoder(requests)), requests.Close()) }()

	var output bytes.Buffer
	err = p.Runner.Run(ctx, proc.Spec{
		Argv: []string{self, childFlag}, Stdin: stdin, Stdout: &output, RawStdout: true,
		Silence: cmp.Or(p.Patience, defaultPatience), Trusted: true,
	})
	_ = stdin.Close() // only to end the feeding
	feedErr := <-fed
	_, cannotStart := errors.AsType[*proc.StartError](err)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case cannotStart:
		return nil, err
	case feedErr != nil && !errors.Is(feedErr, syscall.EPIPE):
		return nil, feedErr
	}

	var answers []source.Facts
	for decoder := gob.NewDecoder(&output); ; {
		var facts source.Facts
		if whole := decoder.Decode(&facts) == nil; !whole {
			return answers, nil
		}
		answers = append(answers, facts)
	}
}

func (p Pool) feed(ctx context.Context, files []File, requests *gob.Encoder) error {
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.Blob
	}
	return p.Stored.ReadBlobs(ctx, ids, maxFileBytes, func(blob git.Blob) error {
		next := request{Format: files[0].Format, Blob: blob}
		files = files[1:]
		return requests.Encode(next)
	})
}
