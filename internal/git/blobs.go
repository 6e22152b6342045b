package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
)

// Blob is the content of a file.
type Blob struct {
	// Content is empty if the blob is Missing or TooLarge.
	Content           []byte
	Missing, TooLarge bool

	size int
}

// blobBatch reads what `git cat-file --batch` prints.
type blobBatch struct {
	reader   *bufio.Reader
	maxBytes int
	buffer   []byte
	close    func()
}

// openBlobs asks git for the blobs, in order. The caller closes the batch.
func (r *Runner) openBlobs(ctx context.Context, gitDir string, ids []string, maxBytes int) *blobBatch {
	output, input := io.Pipe()
	in := OnObjects(gitDir, "cat-file", "--batch", "--buffer")
	in.Stdin, in.Stdout = strings.Join(ids, "\n")+"\n", input
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, err := r.Run(ctx, in)
		input.CloseWithError(err)
	}()
	return &blobBatch{reader: bufio.NewReader(output), maxBytes: maxBytes, close: func() {
		_ = output.Close() // it never fails, and stops a git that has more to say
		<-exited
	}}
}

// next returns a blob whose Content is valid until the next call.
func (b *blobBatch) next() (Blob, error) {
	header, err := b.reader.ReadString('\n')
	if err != nil {
		return Blob{}, err
	}
	last := strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:])
	if last == "missing" {
		return Blob{Missing: true}, nil
	}
	size, err := strconv.Atoi(last)
	if err != nil {
		return Blob{}, fmt.Errorf("git cat-file printed %q", header)
	}
	if size > b.maxBytes {
		_, err = b.reader.Discard(size + 1)
		return Blob{TooLarge: true, size: size}, err
	}
	b.buffer = slices.Grow(b.buffer[:0], size+1)[:size+1]
	_, err = io.ReadFull(b.reader, b.buffer)
	return Blob{Content: b.buffer[:size], size: size}, err
}

// ReadFiles visits files in turn with their size and content, holding only one in memory.
func (r *Runner) ReadFiles(ctx context.Context, gitDir string, files []guard.File, visit func(guard.File) error) error {
	if len(files) == 0 {
		return nil
	}
	var ids []string
	for _, file := range files {
		if HasBlob(file) {
			ids = append(ids, file.ID)
		}
	}
	batch := r.openBlobs(ctx, gitDir, ids, guard.MaxFileBytes)
	defer batch.close()
	for _, file := range files {
		if HasBlob(file) {
			blob, err := batch.next()
			if err != nil {
				return fmt.Errorf("read %q from git: %w", file.Path, err)
			}
			if blob.Missing {
				return fmt.Errorf("git lacks %q, which is the object %s", file.Path, file.ID)
			}
			file.Size, file.Content = int64(blob.size), slices.Clone(blob.Content)
		}
		if err := visit(file); err != nil {
			return err
		}
	}
	return nil
}
