package parse

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// childFlag makes this same binary a parser. It answers each request
// on its standard input before it reads the next, so the first without an answer is to blame.
const childFlag = "--openswarm-parser"

type request struct {
	Format source.Format
	Blob   git.Blob
}

// Taking over in init lets every binary that links this package, tests included, be its own parser.
func init() { //nolint:gochecknoinits // See above.
	if len(os.Args) == 2 && os.Args[1] == childFlag {
		if err := serve(os.Stdin, os.Stdout); err != nil {
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
}

func serve(in io.Reader, out io.Writer) error {
	requests, answers := gob.NewDecoder(bufio.NewReader(in)), gob.NewEncoder(out)
	for {
		var next request
		if err := requests.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := answers.Encode(next.answer()); err != nil {
			return err
		}
	}
}

func (r request) answer() source.Facts {
	switch {
	case r.Blob.Missing:
		return only(source.Unread)
	case r.Blob.TooLarge:
		return only(source.Oversized)
	}
	return parse(r.Format, r.Blob.Content)
}
