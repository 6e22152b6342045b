package sandbox

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Where the fields of struct seccomp_data are.
const (
	offsetCall     = 0
	offsetArch     = 4
	offsetArgument = 16
)

// x32Calls is where the numbers of a second set of calls begin on x86-64.
const x32Calls = 0x40000000

// auditArch is 0 on a processor for which the filter is not written.
func auditArch() uint32 {
	return map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
}

// refuseSockets keeps this thread from making Unix sockets, all others, or both.
// Connected pairs, which stand in for pipes, can still be made.
func refuseSockets(local, network bool) error {
	if !local && !network {
		return nil
	}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, value uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: 1}
	}
	skipIf := func(value uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: 1}
	}
	refuseIf := func(refused bool) unix.SockFilter {
		if refused {
			return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
		}
		return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	}
	filter := []unix.SockFilter{
		// Other sets of calls, and io_uring, could make a socket unseen.
		load(offsetArch), skipIf(auditArch()), refuseIf(true),
		load(offsetCall), skipUnless(unix.BPF_JGE, x32Calls), refuseIf(true),
		skipUnless(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP), refuseIf(true),

		skipIf(unix.SYS_SOCKET), refuseIf(false),
		load(offsetArgument), skipUnless(unix.BPF_JEQ, unix.AF_UNIX), refuseIf(local),
		refuseIf(network),
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}                                                                        //nolint:gosec // The length is that of the literal above.
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 { //nolint:gosec // The call takes a pointer.
		return errno
	}
	return nil
}
