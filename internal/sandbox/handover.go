package sandbox

import (
	"context"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/proc"
)

// maxAddressBytes is more than any IP address with a port takes.
const maxAddressBytes = 64

// run runs a process that begins with the launcher, and serves the listeners which that hands over.
func (n *networkSetup) run(ctx context.Context, runner *proc.Runner, spec proc.Spec) error {
	selfPath, err := proc.Self()
	if err != nil {
		return err
	}
	self, err := os.Open(selfPath)
	if err != nil {
		return err
	}
	defer self.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()

	// A process that is being stopped keeps its network until it is gone.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var servers sync.WaitGroup
	defer servers.Wait()
	defer stop()
	defer ours.Close()
	servers.Go(func() {
		for range n.plan.Listen {
			listener, address, err := receiveListener(ours)
			if err != nil {
				return // the launcher has failed and says why, or had fewer to send
			}
			servers.Go(func() { n.serve(serving, listener, address) })
		}
	})
	spec.Namespaces, spec.Files = n.plan.Namespaces != nil, []*os.File{theirs, self}
	return runner.Run(ctx, spec)
}

func (n *networkSetup) serve(ctx context.Context, listener net.Listener, address string) {
	at := slices.IndexFunc(n.forwards, func(f egress.Forward) bool { return f.Listen.String() == address })
	if at >= 0 {
		n.proxy.Forward(ctx, listener, n.forwards[at].To)
	} else {
		n.proxy.Serve(ctx, listener)
	}
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// The lock keeps a process that starts meanwhile, perhaps another task's, from inheriting them.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_SEQPACKET, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "handover"), os.NewFile(uintptr(pair[1]), "handover")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

func receiveListener(conn *net.UnixConn) (listener net.Listener, address string, err error) {
	const descriptorBytes = 4
	data, control := make([]byte, maxAddressBytes), make([]byte, syscall.CmsgSpace(descriptorBytes))
	dataLength, controlLength, _, _, err := conn.ReadMsgUnix(data, control) // it marks them close-on-exec
	if err != nil {
		return nil, "", err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) == 0 {
		return nil, "", syscall.EBADMSG
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, "", err
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	listener, err = net.FileListener(file)
	return listener, string(data[:dataLength]), err
}
