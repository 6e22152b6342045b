package cilog_test

import (
	"io"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/cilog"
)

// heapWatcher notes the largest heap, garbage included, that it sees at any read.
type heapWatcher struct {
	io.Reader
	peak uint64
}

func (w *heapWatcher) Read(p []byte) (int, error) {
	w.peak = max(w.peak, heapBytes())
	return w.Reader.Read(p)
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func BenchmarkExcerpt(b *testing.B) {
	const size = 100_000_000
	for _, shape := range []struct {
		name string
		text func() string
	}{
		{"downloads", func() string {
			return stamped(varied("Downloading the package %s, and verifying its checksum\n", 1000))
		}},
		{"noisy tests", func() string { return stamped(noise(2000)) }},
		{"one line", func() string { return strings.Repeat("error: ", 10_000) }},
		{"unfinished tests", func() string {
			return stamped(varied("=== RUN   Test%s\n    a_test.go:5: connected\n", 15_000))
		}},
		{"failed steps", func() string { return stamped(header("make") + noise(100) + exited) }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			text := shape.text()
			runtime.GC()
			before := heapBytes()
			var log heapWatcher
			b.SetBytes(size)
			for b.Loop() {
				log.Reader = io.LimitReader(&endless{text: text}, size)
				if _, err := cilog.Excerpt(&log); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(log.peak-before)/(1<<20), "peak-MiB")
		})
	}
}
