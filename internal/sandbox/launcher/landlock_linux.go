package launcher

import (
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// sharedMemoryAccess lets a process make and use shared memory by name, but not list what others have made.
const sharedMemoryAccess = llsyscall.AccessFSMakeReg | llsyscall.AccessFSRemoveFile |
	llsyscall.AccessFSReadFile | llsyscall.AccessFSWriteFile | llsyscall.AccessFSTruncate

// apply restricts the calling thread.
func (l Landlock) apply() error {
	rules := []landlock.Rule{landlock.PathAccess(sharedMemoryAccess, SharedMemoryDir).IgnoreIfMissing()}
	for _, path := range l.Read {
		rules = append(rules, ruleFor(path, landlock.ROFiles(path), landlock.RODirs(path)))
	}
	for _, path := range l.Write {
		rule := ruleFor(path, landlock.RWFiles(path), landlock.RWDirs(path).WithRefer())
		rules = append(rules, rule.WithIoctlDev().WithResolveUnix())
	}
	config := landlock.V11.BestEffort()
	config.HandledAccessNet = 0 // its rules go by port, and miss whole protocols
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	return llsyscall.LandlockRestrictSelf(ruleset, flags)
}

func ruleFor(path string, file, dir landlock.FSRule) landlock.FSRule {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return dir.IgnoreIfMissing()
	}
	return file.IgnoreIfMissing()
}
