package postgres

import (
	"database/sql/driver"
	"strings"
)

// AsText returns the arguments of a query without what PostgreSQL refuses in a string: NUL, and bytes that are not
// UTF-8.
func AsText(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			value = arg // for the driver to refuse
		}
		if text, ok := value.(string); ok {
			value = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
		values[i] = value
	}
	return values
}
