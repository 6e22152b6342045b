package index

import (
	"encoding/binary"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// codec writes a section, or reads one into zero values. The same walk does both, so the two cannot drift apart.
// Every query reads an index, and gob is too slow for that: here a string is a slice of the section.
type codec struct {
	reading bool
	out     []byte
	in      string
	// offset is how far it has read. It is past the end if the section ended too soon.
	offset int
}

func (c *codec) index(x *Index) {
	list(c, &x.Files, c.file)
	c.number(&x.Graph.Files)
	list(c, &x.Graph.Edges, func(edges *[]int) { list(c, edges, c.number) })
}

func (c *codec) file(f *File) {
	c.text(&f.Path)
	if c.reading {
		f.Path = strings.Clone(f.Path) // callers keep paths, which must not keep the section
	}
	c.text(&f.Blob)
	c.flag(&f.IsTest)
	c.small((*uint8)(&f.Role))
	c.small((*uint8)(&f.Status))
	c.number(&f.Lines)
	c.text((*string)(&f.Words))
	c.flag(&f.HasTests)
	c.text((*string)(&f.Symbols))
}

func (c *codec) links(l *source.Links) {
	c.text(&l.Package)
	c.text((*string)(&l.Declares))
	c.text((*string)(&l.Uses))
	list(c, &l.Imports, func(i *source.Import) {
		c.text(&i.Path)
		c.text(&i.Module)
		list(c, &i.Names, c.text)
		list(c, &i.Within, c.text)
	})
	isManifest := l.Manifest != nil
	c.flag(&isManifest)
	if !isManifest {
		return
	}
	if c.reading {
		l.Manifest = &source.Manifest{}
	}
	m := l.Manifest
	c.text(&m.Name)
	c.text(&m.BaseURL)
	for _, paths := range []*[]string{&m.Entries, &m.Targets, &m.Extends, &m.References} {
		list(c, paths, c.text)
	}
	list(c, &m.Aliases, func(a *source.Alias) {
		c.text(&a.Pattern)
		list(c, &a.Targets, c.text)
	})
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	if length := c.length(len(*items)); c.reading && length > 0 {
		*items = make([]T, length)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (c *codec) text(s *string) {
	if length := c.length(len(*s)); c.reading {
		*s = c.in[min(c.offset, len(c.in)):][:length]
		c.offset += length
	} else {
		c.out = append(c.out, *s...)
	}
}

// length passes the length of a list or a text, which cannot be more than the bytes that are left.
func (c *codec) length(length int) int {
	c.number(&length)
	if c.reading && (length < 0 || length > len(c.in)-c.offset) {
		c.offset = len(c.in) + 1
		return 0
	}
	return length
}

// number passes seven bits to a byte, the lowest first. The eighth says that more follow.
func (c *codec) number(n *int) {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(*n)) //nolint:gosec // A negative one is read back as it was.
		return
	}
	for shift, more := 0, true; more; shift += 7 {
		b := c.next()
		*n, more = *n|int(b&0x7f)<<shift, b >= 0x80
	}
}

func (c *codec) small(b *uint8) {
	if c.reading {
		*b = c.next()
	} else {
		c.out = append(c.out, *b)
	}
}

func (c *codec) next() byte {
	c.offset++
	if c.offset > len(c.in) {
		return 0
	}
	return c.in[c.offset-1]
}

func (c *codec) flag(set *bool) {
	var b uint8
	if *set {
		b = 1
	}
	c.small(&b)
	*set = b == 1
}
