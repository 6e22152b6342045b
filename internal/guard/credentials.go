package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type credential struct {
	name, value string
	offset      int
}

// findCredentials returns the secrets that are in text, and all that looks like one.
func findCredentials(text []byte, secrets []string) (found []credential) {
	for _, secret := range secrets {
		if at := bytes.Index(text, []byte(secret)); at >= 0 {
			found = append(found, credential{name: "a real credential", value: secret, offset: at})
		}
	}
	return append(found, findShapes(text)...)
}

// Mask returns text without anything that looks like a credential.
func Mask(text string) string {
	for _, found := range findShapes([]byte(text)) {
		text = strings.ReplaceAll(text, found.value, "[redacted]")
	}
	return text
}

// withoutNULs lets the search see ASCII in UTF-16 that has no byte order mark, as when it was appended to a file.
func withoutNULs(content []byte) []byte { return bytes.ReplaceAll(content, []byte{0}, nil) }

// checkCredentials passes over one that the file held before: that is not the change's doing.
func (c *checker) checkCredentials(change Change) (refused bool) {
	text := withoutNULs(change.New.Content)
	found := findCredentials(text, c.Secrets)
	if len(found) == 0 {
		return false
	}
	// A key is the same key when its lines are indented or ended differently, or other text follows it.
	identity := func(of credential) string { return fmt.Sprintf("%.400s", strings.Join(strings.Fields(of.value), "")) }
	old := map[string]bool{}
	for _, before := range findCredentials(withoutNULs(change.Old.Content), c.Secrets) {
		old[identity(before)] = true
	}
	found = slices.DeleteFunc(found, func(now credential) bool { return old[identity(now)] })
	if len(found) == 0 {
		return false
	}
	first := slices.MinFunc(found, func(a, b credential) int { return cmp.Compare(a.offset, b.offset) })
	where := fmt.Sprint(" on line ", 1+bytes.Count(text[:first.offset], []byte("\n")))
	if len(found) > 1 {
		where += ", and more credentials"
	}
	c.refuse(change.New.Path, "holds %s%s; read it from the environment, or have a test make one up as it runs",
		first.name, where)
	return true
}

func (c *checker) checkName(change Change) {
	found := findCredentials([]byte(change.New.Path), c.Secrets)
	if len(found) > 0 && change.New.Path != change.Old.Path {
		c.refuse(change.New.Path, "has %s in its name; rename it", found[0].name)
	}
}
