package launcher

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Where the fields of struct seccomp_data are.
const (
	offsetCall     = 0
	offsetArch     = 4
	offsetArgument = 16
)

const (
	// x32Calls is where the numbers of a second set of calls begin on x86-64.
	x32Calls = 0x40000000
	// socketcall is the one call through which older 32-bit programs use sockets.
	socketcall = 102
)

// processor is what the filter must know of one.
type processor struct {
	auditArch uint32
	// socket32 is the number of socket(2) for its 32-bit programs.
	socket32 uint32
}

var processors = map[string]processor{
	"amd64": {auditArch: unix.AUDIT_ARCH_X86_64, socket32: 359},
	"arm64": {auditArch: unix.AUDIT_ARCH_AARCH64, socket32: 281},
}

// CanRefuseSockets reports whether [Plan.Refused] has an effect on this processor.
func CanRefuseSockets() bool { return processors[runtime.GOARCH].auditArch != 0 }

// refuse keeps the calling thread from making these sockets. Connected pairs, which stand in for pipes, can still be
// made. 32-bit programs get no socket at all, since a filter cannot see the arguments of socketcall.
func (s Sockets) refuse() error {
	if s == (Sockets{}) || !CanRefuseSockets() {
		return nil
	}
	cpu := processors[runtime.GOARCH]
	for32Bits := []unix.SockFilter{
		load(offsetCall),
		ifEqual(socketcall), verdict(true),
		ifEqual(cpu.socket32), verdict(true),
		verdict(false),
	}
	filter := slices.Concat(
		[]unix.SockFilter{
			// io_uring, whose call has one number everywhere, and x32's calls could make a socket unseen.
			load(offsetCall),
			ifEqual(unix.SYS_IO_URING_SETUP), verdict(true),
			ifAtLeast(x32Calls), verdict(true),
			load(offsetArch), skipIfEqual(cpu.auditArch, len(for32Bits)),
		},
		for32Bits,
		[]unix.SockFilter{
			load(offsetCall), skipIfEqual(unix.SYS_SOCKET, 1), verdict(false),
			load(offsetArgument),
			ifEqual(unix.AF_UNIX), verdict(s.Unix),
			ifEqual(unix.AF_VSOCK), verdict(s.Hypervisor || s.Network),
			verdict(s.Network),
		},
	)
	//nolint:gosec // The filter is short, and the call takes a pointer.
	program := unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(program))
	if errno != 0 {
		return errno
	}
	return nil
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// ifEqual runs the next instruction only if the loaded value is the given one.
func ifEqual(value uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: 1}
}

func ifAtLeast(value uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JGE, K: value, Jf: 1}
}

func skipIfEqual(value uint32, instructions int) unix.SockFilter {
	//nolint:gosec // They are few.
	return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: uint8(instructions)}
}

func verdict(refused bool) unix.SockFilter {
	if refused {
		return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	}
	return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
}
