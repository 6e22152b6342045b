package limit

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const blockBytes = 512

// fileID is the same for all the names and descriptors of a file.
type fileID struct{ device, inode uint64 }

func idOf(stat *syscall.Stat_t) fileID { return fileID{device: stat.Dev, inode: stat.Ino} }

// fileStatus is what the disk meter needs to know of a file.
type fileStatus struct {
	id            fileID
	bytes         int64
	hasOtherNames bool
	// born is zero where the file system does not record it.
	born, modified time.Time
}

// statFile does not follow a link.
func statFile(path string) (fileStatus, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &stat)
	if err != nil {
		return fileStatus{}, err
	}
	file := fileStatus{
		id:            fileID{device: unix.Mkdev(stat.Dev_major, stat.Dev_minor), inode: stat.Ino},
		bytes:         int64(stat.Blocks) * blockBytes, //nolint:gosec // No file is that large.
		hasOtherNames: stat.Nlink > 1,
		modified:      time.Unix(stat.Mtime.Sec, int64(stat.Mtime.Nsec)),
	}
	if stat.Mask&unix.STATX_BTIME != 0 {
		file.born = time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
	}
	return file, nil
}

// isBornSince is false if the time of birth is unknown.
func (f fileStatus) isBornSince(moment time.Time) bool { return !f.born.Before(moment) }

// fileClock returns the time by the clock that stamps files, which lags [time.Now] by up to a tick.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // every kernel has this clock
	return time.Unix(now.Unix())
}

// openFile is a regular file that a process holds open.
type openFile struct {
	bytes                       int64
	deleted, writable, inMemory bool
}

// openFiles returns the files that the processes hold open. Any that closes meanwhile is left out.
func openFiles(pids []int) map[fileID]openFile {
	files := map[fileID]openFile{}
	for _, pid := range pids {
		dir := procPath(pid, "fd/")
		for _, descriptor := range namesIn(dir) {
			var stat, link syscall.Stat_t
			var fileSystem syscall.Statfs_t
			path := dir + descriptor
			if syscall.Stat(path, &stat) != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFREG {
				continue
			}
			if syscall.Lstat(path, &link) != nil || syscall.Statfs(path, &fileSystem) != nil {
				continue
			}
			files[idOf(&stat)] = openFile{
				bytes:   stat.Blocks * blockBytes,
				deleted: stat.Nlink == 0,
				// The link's mode is that in which the file was opened.
				writable: link.Mode&syscall.S_IWUSR != 0 || files[idOf(&stat)].writable,
				inMemory: fileSystem.Type == unix.TMPFS_MAGIC,
			}
		}
	}
	return files
}

// space is the used and free space of a file system, in bytes.
type space struct{ used, free int64 }

// spaceOf returns the space of the file system which holds path.
func spaceOf(path string) (space, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(path, &stat)
	//nolint:gosec // No disk is that large.
	return space{used: int64(stat.Blocks-stat.Bfree) * stat.Bsize, free: int64(stat.Bavail) * stat.Bsize}, err
}
