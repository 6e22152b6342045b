package squad

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/userfile"
)

// ReadRecord reads the OPERATION.md in an operation's folder. Its error names the file.
func ReadRecord(dir string) (Document, error) { return readLeft(dir, OperationFile, readDocument) }

// Status returns the one that an OPERATION.md claims.
func (d Document) Status() Status {
	status, _, _ := strings.Cut(d.Text("status"), " #")
	return Status(strings.ToLower(unquote(status)))
}

// ReadReport reads the report in an operation's folder. Its error names the file.
func ReadReport(dir string) (string, error) {
	content, err := readLeft(dir, ReportFile, func(file io.Reader) ([]byte, error) {
		return userfile.ReadText(file, maxReportBytes)
	})
	if err == nil && len(bytes.TrimSpace(content)) == 0 {
		return "", errors.New(ReportFile + " is empty")
	}
	return string(content), err
}

// readLeft reads a file that an agent has left, which may be a link to anywhere or a pipe.
func readLeft[Content any](dir, name string, read func(io.Reader) (Content, error)) (content Content, err error) {
	file, err := harness.OpenInside(dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return content, errors.New(name + " is missing")
	} else if err != nil {
		return content, errors.New(name + " is not a plain file of the operation's folder")
	}
	defer file.Close()
	content, err = read(file)
	if err != nil {
		return content, fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return content, nil
}
