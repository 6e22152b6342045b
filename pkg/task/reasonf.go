package task

import (
	"fmt"
)

// Reasonf returns a reason whose text is formatted as by [fmt.Sprintf].
func Reasonf(code ReasonCode, format string, args ...any) Reason {
	return Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

// Equal reports whether two reasons are the same once stored, which keeps only milliseconds of a time.
func (r Reason) Equal(other Reason) bool {
	return r.Code == other.Code && r.Text == other.Text && r.Until.UnixMilli() == other.Until.UnixMilli()
}
