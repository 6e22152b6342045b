package proc

// tagVariable marks every process that a Runner starts and, by inheritance, its
// descendants. Unlike a recorded process id, it cannot come to mean a stranger.
const tagVariable = "OPENSWARM_PROCESS"

// Sweep kills what is left of a dead owner's processes. There are none unless
// their supervisors were killed too.
func Sweep(owner string) { sweep(owner + "/") }
