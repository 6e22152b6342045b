package guard

import "fmt"

const placeholderFormat = "OpenSwarm has not stored this file, since its %d bytes are over the limit.\n"

// Placeholder returns what a snapshot holds in place of a file of over [MaxFileBytes]. A change that has a
// placeholder is refused as the file itself would be.
func Placeholder(size int64) string { return fmt.Sprintf(placeholderFormat, size) }

// realSize returns the size of a file or, for a [Placeholder], of the file that it stands for.
func realSize(file File) int64 {
	const longestPlaceholder = 128
	var size int64
	start := string(file.Content[:min(len(file.Content), longestPlaceholder)])
	if _, err := fmt.Sscanf(start, placeholderFormat, &size); err != nil {
		return file.Size
	}
	return max(size, file.Size)
}
