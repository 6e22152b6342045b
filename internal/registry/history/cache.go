package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/git"
)

const (
	// maxCommits is how far back a log goes.
	maxCommits = 2000
	// version must rise with any change to what a [Commit] holds. It seeds the file's checksum.
	version = 1
)

// Cache keeps the log that was last asked for in a project.
type Cache struct {
	Dir    string
	Stored git.ObjectReader
}

// record is the content of the cache's file.
type record struct {
	Tip string
	// Final says that no fetch can add to the log, as one could in a shallow or partial clone.
	Final bool
	Log   Log
}

// Log returns the log up to the commit tip.
//
// Git alone says which commits belong to it. The log of another tip, which may be a later one,
// only saves reading the commits that the two share.
func (c Cache) Log(ctx context.Context, tip string) (Log, error) {
	last := c.load()
	if last.Tip == tip && last.Final {
		return last.Log, nil
	}
	ids, err := c.Stored.Ancestors(ctx, git.Walk{Tip: tip, Limit: maxCommits})
	if err != nil {
		return nil, err
	}
	log, err := c.commits(ctx, ids, last.Log)
	if err != nil {
		return nil, err
	}
	next := record{Tip: tip, Log: log, Final: len(log) == maxCommits}
	if !next.Final && len(log) == len(ids) {
		isShallow, err := c.Stored.IsShallow(ctx)
		if err != nil {
			return nil, err
		}
		next.Final = !isShallow
	}
	if last.Tip == tip && len(last.Log) == len(log) && !next.Final {
		return log, nil
	}
	return log, c.store(next)
}

// commits returns the commits of the given ids, and reads only those that earlier lacks.
// It leaves out the ones that git cannot read, as in a clone without old trees.
func (c Cache) commits(ctx context.Context, ids []string, earlier Log) (Log, error) {
	known := make(map[string]Commit, len(ids))
	for _, commit := range earlier {
		known[commit.ID] = commit
	}
	var unknown []string
	for _, id := range ids {
		if _, ok := known[id]; !ok {
			unknown = append(unknown, id)
		}
	}
	err := c.Stored.ReadCommits(ctx, unknown, func(logged git.LoggedCommit) { known[logged.ID] = commitOf(logged) })
	if _, unreadable := errors.AsType[*git.Error](err); err != nil && !unreadable {
		return nil, err
	}
	log := make(Log, 0, len(ids))
	for _, id := range ids {
		if commit, ok := known[id]; ok {
			log = append(log, commit)
		}
	}
	return log, nil
}

func (c Cache) path() string { return filepath.Join(c.Dir, "history") }

// load returns an empty record in place of one that is missing, damaged or of another version.
func (c Cache) load() record {
	content, err := os.ReadFile(c.path())
	if err != nil || len(content) < crc32.Size {
		return record{}
	}
	encoded, sum := content[:len(content)-crc32.Size], content[len(content)-crc32.Size:]
	var found record
	if binary.LittleEndian.Uint32(sum) != checksum(encoded) || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&found) != nil {
		return record{}
	}
	return found
}

func (c Cache) store(r record) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(r); err != nil {
		return err
	}
	return atomicfile.Write(c.path(), binary.LittleEndian.AppendUint32(encoded.Bytes(), checksum(encoded.Bytes())))
}

func checksum(encoded []byte) uint32 { return crc32.Update(version, crc32.IEEETable, encoded) }
