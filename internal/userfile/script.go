package userfile

import (
	"bytes"
	"path"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// AsScript reports whether a file is a script: it begins with #!, or has the name of a shell's. It returns a script
// without the byte order mark and the CRLFs of Windows, with which no shell can run it, and any other file as it is.
// The caller makes a script executable, since Windows has no such mode to save.
func AsScript(name string, content []byte) (runnable []byte, isScript bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	isShell := slices.Contains([]string{".sh", ".bash", ".zsh"}, path.Ext(name))
	if err != nil || (!isShell && !bytes.HasPrefix(text, []byte("#!"))) {
		return content, false
	}
	if bytes.ContainsRune(text, 0) { // it carries an archive after its text
		return content, true
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), true
}
