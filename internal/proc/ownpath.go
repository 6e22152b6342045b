package proc

import (
	"os"
	"os/exec"
	"path/filepath"
)

// OwnPath returns the path by which this program was started. Unlike [os.Executable] it follows no link, so after an
// upgrade that has moved one it leads to the new program.
func OwnPath() (string, error) {
	named, err := exec.LookPath(os.Args[0])
	if err != nil {
		return os.Executable()
	}
	return filepath.Abs(named)
}
