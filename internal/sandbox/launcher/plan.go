// Package launcher is the first program in a sandbox. It opens the way out of the sandbox's network, gives up what
// the program may not have, and becomes that program.
//
// Any binary that links this package can be the launcher. It is a process apart from the supervisor, since a confined
// process may trace whatever shares its confinement. It imports little, so that it runs before most of the binary's
// initialisation: even net/netip would make it wait for several milliseconds of that.
package launcher

import "encoding/json"

const (
	flag = "--openswarm-launcher"
	// Complaint begins the line with which the launcher exits 1 if it cannot start the program.
	Complaint = "sandbox: "
	// SharedMemoryDir is where programs keep shared memory that has a name.
	SharedMemoryDir = "/dev/shm"

	// handoverFD is a SOCK_SEQPACKET socket to the node, if the plan has anything to listen on.
	handoverFD = 3
	// SelfFD is a descriptor of the launcher's own binary, by which it can be started where its path is hidden.
	SelfFD = 4
)

// Plan is what the launcher does, in the order of its fields.
type Plan struct {
	// Namespaces, if set, says that the launcher was started in namespaces that it must set up.
	Namespaces *Namespaces
	// Listen has the sockets that go to the node, each in a message that holds its Name.
	Listen []Listener
	// Landlock is nil where bubblewrap confines the file system.
	Landlock *Landlock
	// Refused are the sockets that the program cannot make.
	Refused Sockets
}

// IP is an address of 4 or 16 bytes.
type IP []byte

// Listener is a TCP socket to listen on.
type Listener struct {
	Name string
	IP   IP
	Port int
}

// Namespaces is how new namespaces are set up, beyond the loopback of their network.
type Namespaces struct {
	// Addresses are further IP addresses for the loopback interface.
	Addresses []IP
	// HostsFile, if set, takes the place of /etc/hosts.
	HostsFile string
	// PrivateSharedMemory mounts an empty tmpfs on [SharedMemoryDir], which lasts as long as the namespaces.
	PrivateSharedMemory bool
}

// Landlock is all that the program may read and write.
type Landlock struct {
	Read, Write []string
}

// Sockets are kinds of socket.
type Sockets struct {
	Unix bool
	// Hypervisor is AF_VSOCK, which reaches the host of a virtual machine from any network namespace.
	Hypervisor bool
	// Network is every kind but Unix.
	Network bool
}

// Argv returns the arguments that go before a program's own. self is the path of the launcher's binary.
func (p Plan) Argv(self string) []string {
	encoded, _ := json.Marshal(p) // it holds only plain values
	return []string{self, flag, string(encoded)}
}
