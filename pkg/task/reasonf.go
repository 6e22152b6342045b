package task

import (
	"fmt"
	"slices"
)

// Reasonf returns a reason whose text is formatted as by [fmt.Sprintf].
func Reasonf(code ReasonCode, format string, args ...any) Reason {
	return Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

// Offering returns the reason with more actions.
func (r Reason) Offering(actions ...Action) Reason {
	r.Actions = slices.Concat(r.Actions, actions)
	return r
}

// Advised returns the reason's text with its actions, as [WithAdvice] words them.
func (r Reason) Advised() string { return WithAdvice(r.Text, r.Actions) }

// Equal reports whether two reasons are the same once stored, which keeps only milliseconds of a time.
func (r Reason) Equal(other Reason) bool {
	return r.Code == other.Code && r.Text == other.Text && r.Until.UnixMilli() == other.Until.UnixMilli() &&
		slices.Equal(r.Actions, other.Actions)
}
