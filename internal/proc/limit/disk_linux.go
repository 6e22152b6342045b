package limit

import (
	"context"
	"io/fs"
	"math"
	"path/filepath"
	"time"
)

const (
	diskInterval = 200 * time.Millisecond
	// routineWalk is the least time between walks that no growth has called for. They take at most
	// one part in routineRestFactor of a core.
	routineWalk       = time.Minute
	routineRestFactor = 200

	// A tree may add one part in slackShare of its limit, however much the task already has. So the
	// agent that follows a runaway can start, and delete what that has left.
	slackShare = 64

	// A tree that has added fillerBytes is stopped when the disk has less than reserveBytes free.
	fillerBytes, reserveBytes = 1024 * mebibyte, 512 * mebibyte
)

// diskMeter measures the disk that a tree's task takes. Walking its folders is slow, so the meter
// does that only once enough has been written to reach the limit.
type diskMeter struct {
	maxBytes             int64
	ownDirs, scratchDirs []string
	sharedDirs           []*sharedDir
	tree                 *tree
	began                time.Time

	// These measures are as of the last look.
	space  space
	writes writeCounts
	// growth is the most that the task can have grown since the last walk, and headroom what it may.
	growth, headroom int64
	// totalGrowth is the most that it can have grown since the tree began.
	totalGrowth     int64
	nextRoutineWalk time.Time

	// leastOwn is the lowest size that a walk has found for ownDirs.
	leastOwn int64
	// open has the files that the tree held open at the last walk.
	open map[fileID]openFile
}

// diskUsage is in bytes. added is the part of total that the tree is answerable for.
type diskUsage struct{ total, added int64 }

// newDiskMeter must be called before the tree starts, and [diskMeter.close] once it is gone.
func newDiskMeter(limits Limits, members *tree) *diskMeter {
	m := &diskMeter{
		maxBytes: bytesOf(limits.DiskMB), ownDirs: limits.OwnDirs, scratchDirs: limits.ScratchDirs,
		tree: members, leastOwn: math.MaxInt64,
	}
	for _, path := range limits.SharedDirs {
		m.sharedDirs = append(m.sharedDirs, joinSharedDir(path))
	}
	m.began = fileClock()
	m.space, m.headroom, m.nextRoutineWalk = m.currentSpace(), m.slack(), time.Now().Add(routineWalk)
	return m
}

func (m *diskMeter) close() {
	for _, dir := range m.sharedDirs {
		dir.leave()
	}
}

func (m *diskMeter) slack() int64 { return m.maxBytes / slackShare }

func (m *diskMeter) currentSpace() space {
	for _, dir := range m.ownDirs {
		current, err := spaceOf(dir)
		if err == nil {
			return current
		}
	}
	return space{free: math.MaxInt64}
}

// look returns None if ctx ends first.
func (m *diskMeter) look(ctx context.Context) Breach {
	// The disk's own figure misses what is written while others delete, and the tree's misses fallocate.
	current := m.currentSpace()
	writes := countWrites(m.tree.members()).atLeast(m.writes)
	growth := max(current.used-m.space.used, writes.anywhere-m.writes.anywhere, 0)
	m.growth += growth
	m.totalGrowth += growth
	isRunningOut := current.free < reserveBytes && m.growth > reserveBytes/8
	m.space, m.writes = current, writes
	if m.growth <= m.headroom && !isRunningOut && time.Now().Before(m.nextRoutineWalk) {
		return None
	}

	began := time.Now()
	usage := m.measure(ctx)
	if ctx.Err() != nil {
		return None
	}
	m.growth, m.headroom = 0, max(m.maxBytes-usage.total, m.slack())
	m.nextRoutineWalk = time.Now().Add(max(routineWalk, routineRestFactor*time.Since(began)))
	return m.judge(usage)
}

func (m *diskMeter) judge(usage diskUsage) Breach {
	switch {
	case usage.total > m.maxBytes && usage.added > m.slack():
		return Disk
	case m.space.free < reserveBytes && usage.added > fillerBytes:
		return FullDisk
	}
	return None
}

// measure returns the usage, or a higher figure if even that is within the limit.
//
// A new file counts whole where only this tree can have made it. An older file that has changed may only have been
// touched, and a file in a place that others use may be theirs. Such doubtful files count for no more than the
// tree has written to disk besides.
func (m *diskMeter) measure(ctx context.Context) diskUsage {
	m.open = openFiles(m.tree.members())
	counted := map[fileID]bool{}
	own := m.walk(ctx, m.ownDirs, counted)
	for id, file := range m.open {
		if file.deleted && !file.inMemory && !counted[id] {
			own.total += file.bytes
			own.created += file.bytes
		}
	}
	if ctx.Err() != nil {
		return diskUsage{} // part of a walk must not become the size that later ones are compared with
	}
	m.leastOwn = min(m.leastOwn, own.total)
	unexplained := max(m.writes.keptOnDisk()-own.created, 0)
	// The growth between walks shows what a file system that counts no writes has added to older files.
	ownAdded := max(own.created+min(own.modified, unexplained), own.total-m.leastOwn)
	usage := diskUsage{total: own.total, added: ownAdded}
	if m.judge(usage.plus(m.totalGrowth)) == None {
		return usage.plus(m.totalGrowth)
	}

	var certain, doubtful int64
	for _, dir := range m.sharedDirs {
		shared := m.walk(ctx, []string{dir.path}, counted)
		doubtful += shared.modified
		if dir.hasHadNoOtherUser() {
			certain += shared.created
		} else {
			doubtful += shared.created
		}
	}
	for id, file := range m.open {
		if file.writable && !file.deleted && !file.inMemory && !counted[id] {
			doubtful += file.bytes
		}
	}
	return usage.plus(certain + min(doubtful, max(unexplained-certain, 0)))
}

func (u diskUsage) plus(added int64) diskUsage {
	return diskUsage{total: u.total + added, added: u.added + added}
}

// folderSize is in bytes. created is the part of total in files that were born since the
// tree began, and modified the part in other files that have been written or touched since.
type folderSize struct{ total, created, modified int64 }

// walk adds up the blocks below dirs. It notes in counted each file that might be met again: one
// that has several names, or is open.
func (m *diskMeter) walk(ctx context.Context, dirs []string, counted map[fileID]bool) (size folderSize) {
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			file, err := statFile(path)
			// Files come and go during the walk, so only the end of ctx stops it.
			if err != nil || counted[file.id] {
				return ctx.Err()
			}
			size.total += file.bytes
			switch {
			case file.isBornSince(m.began):
				size.created += file.bytes
			case !file.modified.Before(m.began):
				size.modified += file.bytes
			}
			_, isOpen := m.open[file.id]
			if isOpen || file.hasOtherNames {
				counted[file.id] = true
			}
			return ctx.Err()
		})
	}
	return size
}
