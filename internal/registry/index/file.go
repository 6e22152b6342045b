package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/parse"
)

// version must rise with any change to what is parsed, resolved or stored.
const version = 3

// header stands before each of the two sections of a snapshot's file, the index and the links.
// The file is not synced to disk: what a power cut leaves of it fails its checksum.
type header struct {
	Size     int64
	Checksum uint32
}

var errUnsound = errors.New("the snapshot is damaged, or of another version")

// newChecksum covers the version and the build's languages too, so that another's snapshot counts as damaged.
func newChecksum() hash.Hash32 {
	checksum := crc32.NewIEEE()
	fmt.Fprint(checksum, version, parse.GoOnly)
	return checksum
}

func (s *snapshot) indexSection(c *codec) { c.index(&s.index) }
func (s *snapshot) linksSection(c *codec) { list(c, &s.links, c.links) }

func (s *snapshot) write(path string) error {
	const usualBytesPerFile = 1 << 10
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	c := &codec{out: make([]byte, 0, usualBytesPerFile*len(s.index.Files))}
	for _, section := range []func(*codec){s.indexSection, s.linksSection} {
		c.out = c.out[:0]
		section(c)
		checksum := newChecksum()
		_, _ = checksum.Write(c.out) // a hash never fails
		headErr := binary.Write(file, binary.LittleEndian, header{Size: int64(len(c.out)), Checksum: checksum.Sum32()})
		_, sectionErr := file.Write(c.out)
		err = errors.Join(err, headErr, sectionErr)
	}
	return errors.Join(err, file.Close())
}

func readIndex(path string) (*Index, error) {
	var s snapshot
	return &s.index, readSections(path, s.indexSection)
}

func readSnapshot(path string) (*snapshot, error) {
	var s snapshot
	return &s, readSections(path, s.indexSection, s.linksSection)
}

func readSections(path string, sections ...func(*codec)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	for _, section := range sections {
		var head header
		if err := binary.Read(file, binary.LittleEndian, &head); err != nil || head.Size < 0 ||
			head.Size > info.Size() {
			return errUnsound
		}
		var content strings.Builder
		content.Grow(int(head.Size))
		checksum := newChecksum()
		if _, err := io.CopyN(io.MultiWriter(&content, checksum), file, head.Size); err != nil ||
			checksum.Sum32() != head.Checksum {
			return errUnsound
		}
		c := &codec{reading: true, in: content.String()}
		section(c)
		if c.offset != len(c.in) {
			return errUnsound
		}
	}
	return nil
}
