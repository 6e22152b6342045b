package index

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"strconv"

	"github.com/openswarm/openswarm/internal/registry/parse"
)

// version must rise with any change to what is parsed, resolved or stored.
const version = 1

// A snapshot's file has two sections, the index and the links, each after its header.
// It is not synced to disk: what a power cut leaves of it fails its checksum.
type header struct {
	Size     uint64
	Checksum uint32
}

var errUnsound = errors.New("the snapshot is damaged, or of another version")

// checksum covers the version and the build's languages too, so that another's snapshot counts as damaged.
func checksum(section []byte) uint32 {
	seed := crc32.ChecksumIEEE([]byte(strconv.Itoa(version) + strconv.FormatBool(parse.GoOnly)))
	return crc32.Update(seed, crc32.IEEETable, section)
}

func (s *snapshot) write(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(writeSection(file, s.index), writeSection(file, s.links), file.Close())
}

func writeSection[T any](file *os.File, value T) error {
	var section bytes.Buffer
	if err := gob.NewEncoder(&section).Encode(value); err != nil {
		return err
	}
	if err := binary.Write(file, binary.LittleEndian, header{Size: uint64(len(section.Bytes())), Checksum: checksum(section.Bytes())}); err != nil {
		return err
	}
	_, err := section.WriteTo(file)
	return err
}

func readIndex(path string) (*Index, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var index Index
	return &index, readSection(file, &index)
}

func readSnapshot(path string) (*snapshot, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var s snapshot
	return &s, errors.Join(readSection(file, &s.index), readSection(file, &s.links))
}

func readSection[T any](file *os.File, value *T) error {
	var head header
	info, err := file.Stat()
	if err := errors.Join(err, binary.Read(file, binary.LittleEndian, &head)); err != nil {
		return err
	}
	if head.Size > uint64(max(info.Size(), 0)) {
		return errUnsound
	}
	section := make([]byte, head.Size)
	if _, err := io.ReadFull(file, section); err != nil || checksum(section) != head.Checksum {
		return errUnsound
	}
	return gob.NewDecoder(bytes.NewReader(section)).Decode(value)
}
