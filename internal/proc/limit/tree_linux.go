package limit

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// tree finds the descendants of this process. It is safe for concurrent use.
type tree struct {
	root   int
	latest atomic.Pointer[[]int]

	mu sync.Mutex
	// isMember has the processes of the last listing, so that each is examined only once.
	isMember map[int]bool
}

func newTree() *tree {
	t := &tree{root: os.Getpid()}
	t.forget()
	return t
}

// members returns what the last refresh found.
func (t *tree) members() []int { return *t.latest.Load() }

// forget empties the list of members.
func (t *tree) forget() { t.latest.Store(new([]int)) }

// refresh lists all of /proc, since not every kernel lists a process's children.
func (t *tree) refresh() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	names := namesIn("/proc")
	current := make(map[int]bool, len(names))
	var members []int
	for _, name := range names {
		if name[0] < '0' || name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name) // only processes begin with a digit
		isMember, _ := t.classify(pid, current)
		if isMember && pid != t.root {
			members = append(members, pid)
		}
	}
	t.isMember = current
	t.latest.Store(&members)
	return members
}

// classify records in current whether pid descends from the root. That is not known if an ancestor
// has just ended; the next listing then finds the process with its new parent.
func (t *tree) classify(pid int, current map[int]bool) (isMember, known bool) {
	isMember, known = current[pid]
	if !known {
		isMember, known = t.isMember[pid]
	}
	if !known {
		isMember, known = t.examine(pid, current)
	}
	if known {
		current[pid] = isMember
	}
	return isMember, known
}

func (t *tree) examine(pid int, current map[int]bool) (isMember, known bool) {
	// Most descendants stay in the root's session, which is far quicker to ask for than a parent.
	session, _ := unix.Getsid(pid)
	if session == t.root || pid == t.root {
		return true, true
	}
	status, err := readFields(procPath(pid, "status"))
	if err != nil {
		return false, false
	}
	parent := int(status.number("PPid:"))
	if parent == 0 {
		return false, true
	}
	return t.classify(parent, current)
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// namesIn lists a folder. It returns nothing if the folder cannot be read, as when its process has ended.
func namesIn(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}

// fields is one of the kernel's files with a label and a number on each line.
type fields string

func readFields(path string) (fields, error) {
	content, err := os.ReadFile(path)
	return fields("\n" + string(content)), err
}

// number returns the one on the line that begins with label, or 0 without such a line.
func (f fields) number(label string) int64 {
	_, rest, _ := strings.Cut(string(f), "\n"+label)
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.ParseInt(strings.Trim(line, " \tkB"), 10, 64)
	return number
}

// bytes returns a number that the kernel gives in kB.
func (f fields) bytes(label string) int64 { return f.number(label) << 10 }
