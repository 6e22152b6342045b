package harness

import (
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// meterInterval is how soon a budget learns of what a program has recorded.
	meterInterval = 100 * time.Millisecond
	// maxCatchUpBytes keeps any one file from holding up the end of a call.
	maxCatchUpBytes = 64 << 20
)

// Follower reads the JSON Lines that a program appends to files of its state folder.
type Follower struct {
	stateDir, pattern string
	each              func(line []byte)
	files             map[string]*followedFile
}

type followedFile struct {
	offset int64
	lines  Lines
}

// Follow returns a follower of the files that match pattern, from their start.
// each must not keep the line.
func (s Site) Follow(pattern string, each func(line []byte)) *Follower {
	return &Follower{stateDir: s.StateDir, pattern: pattern, each: each, files: map[string]*followedFile{}}
}

// Skip passes over what the files hold now.
func (f *Follower) Skip() {
	f.eachFile(func(file *os.File, followed *followedFile) { followed.offset, _ = file.Seek(0, io.SeekEnd) })
}

// CatchUp hands on what has been appended since the last time. What it cannot read now, it tries then.
func (f *Follower) CatchUp() {
	f.eachFile(func(file *os.File, followed *followedFile) {
		read, _ := io.Copy(&followed.lines, io.NewSectionReader(file, followed.offset, maxCatchUpBytes))
		followed.offset += read
	})
}

// Meter keeps catching up until stop is called, which catches up once more. The follower's function for each line
// must add to soFar, which onUsage is given whenever its usage has changed. onUsage may be nil.
func (f *Follower) Meter(soFar *agent.Result, onUsage func(agent.Result)) (stop func()) {
	catchUp := func() {
		before := soFar.Usage
		f.CatchUp()
		if soFar.Usage != before && onUsage != nil {
			onUsage(*soFar)
		}
	}
	stopPolling := every(meterInterval, catchUp)
	return func() {
		stopPolling()
		catchUp()
	}
}

func (f *Follower) eachFile(visit func(*os.File, *followedFile)) {
	root, err := os.OpenRoot(f.stateDir)
	if err != nil {
		return
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), f.pattern) // the pattern is well formed
	for _, name := range names {
		file, err := OpenInside(f.stateDir, name)
		if err != nil {
			continue
		}
		if f.files[name] == nil {
			f.files[name] = &followedFile{lines: Lines{Each: f.each}}
		}
		visit(file, f.files[name])
		_ = file.Close() // it was only read
	}
}
