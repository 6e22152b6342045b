package limit

import (
	"io/fs"
	"os"
	"path/filepath"
)

// keptBytes is the size up to which no file is deleted, however low the limit.
const keptBytes = 10 * mebibyte

// deleteRunawayFiles deletes the huge files that the tree has created in its scratch and shared
// folders, which would keep the disk full. It returns their names. The tree must be gone.
func (m *diskMeter) deleteRunawayFiles() (deleted []string) {
	for _, dir := range m.scratchDirs {
		deleted = append(deleted, m.deleteHugeNewFiles(dir, filepath.Base(dir), anyFile)...)
	}
	for _, dir := range m.sharedDirs {
		isOurs := func(id fileID) bool { return m.open[id].writable || dir.hasHadNoOtherUser() }
		deleted = append(deleted, m.deleteHugeNewFiles(dir.path, "cache", isOurs)...)
	}
	return deleted
}

func anyFile(fileID) bool { return true }

// deleteHugeNewFiles deletes the [diskMeter.hugeNewFiles] of dir, and returns their paths with label in place of dir.
func (m *diskMeter) deleteHugeNewFiles(dir, label string, isOurs func(fileID) bool) (deleted []string) {
	// Another task may swap a folder for a link meanwhile, and a root follows none that leads out.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, name := range m.hugeNewFiles(dir, isOurs) {
		if root.Remove(name) == nil { // a file in a read-only folder stays
			deleted = append(deleted, filepath.Join(label, name))
		}
	}
	return deleted
}

// hugeNewFiles returns the paths, from dir, of the files that were born since the tree began, take a quarter
// of the limit or fillerBytes, and that isOurs accepts.
func (m *diskMeter) hugeNewFiles(dir string, isOurs func(fileID) bool) (names []string) {
	threshold := max(min(m.maxBytes/4, fillerBytes), keptBytes)
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		file, err := statFile(path)
		if err == nil && file.bytes > threshold && file.isBornSince(m.began) && isOurs(file.id) {
			name, _ := filepath.Rel(dir, path) // path is below dir
			names = append(names, name)
		}
		return nil
	})
	return names
}
