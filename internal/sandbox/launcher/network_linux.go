package launcher

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// loopbackIndex is the index of lo in every network namespace.
const loopbackIndex = 1

func (ip IP) is6() bool { return len(ip) == 16 }

// The sockets that this file opens are closed by the exec that follows.

func (n Namespaces) setUpNetwork() error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring up the loopback: %w", err)
	}
	for i, ip := range n.Addresses {
		if err := addAddress(ip, i); err != nil {
			return fmt.Errorf("add the address %v: %w", ip, err)
		}
	}
	if n.HostsFile == "" {
		return nil
	}
	if err := unix.Mount(n.HostsFile, "/etc/hosts", "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("replace /etc/hosts: %w", err)
	}
	return nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// addAddress gives the loopback interface one more address. Each needs a number of its own.
func addAddress(ip IP, number int) error {
	if ip.is6() {
		return addIPv6Address(ip)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq(fmt.Sprintf("lo:%d", number))
	if err != nil {
		return err
	}
	if err := request.SetInet4Addr(ip); err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request); err != nil {
		return err
	}
	// On loopback, every address under the mask would be local.
	if err := request.SetInet4Addr([]byte{255, 255, 255, 255}); err != nil {
		return err
	}
	return unix.IoctlIfreq(socket, unix.SIOCSIFNETMASK, request)
}

func addIPv6Address(ip IP) error {
	socket, err := unix.Socket(unix.AF_INET6, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request := struct { // struct in6_ifreq
		address      [16]byte
		prefixLength uint32
		index        int32
	}{[16]byte(ip), 128, loopbackIndex}
	pointer := unsafe.Pointer(&request) //nolint:gosec // The call takes a pointer.
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCSIFADDR, uintptr(pointer)); errno != 0 {
		return errno
	}
	return nil
}

// handOver listens in the sandbox's network, and sends the socket to the node, which accepts from it outside.
// No file or port of the machine's leads to it, so nothing but this sandbox can connect.
func (l Listener) handOver() error {
	socket, err := l.listen()
	if errors.Is(err, unix.EAFNOSUPPORT) && l.IP.is6() {
		return nil // the kernel has no IPv6, so no client can miss it
	}
	if err != nil {
		return err
	}
	return unix.Sendmsg(handoverFD, []byte(l.Name), unix.UnixRights(socket), nil, 0)
}

func (l Listener) listen() (socket int, err error) {
	family, local := unix.AF_INET, unix.Sockaddr(&unix.SockaddrInet4{Addr: [4]byte(l.IP), Port: l.Port})
	if l.IP.is6() {
		family, local = unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte(l.IP), Port: l.Port}
	}
	socket, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	// An IPv6 address that has just been added is not yet one that can be bound.
	if err := unix.SetsockoptInt(socket, unix.IPPROTO_IP, unix.IP_FREEBIND, 1); err != nil {
		return 0, err
	}
	if err := unix.Bind(socket, local); err != nil {
		return 0, err
	}
	return socket, unix.Listen(socket, unix.SOMAXCONN)
}
