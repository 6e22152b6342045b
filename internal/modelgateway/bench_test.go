package modelgateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

// BenchmarkFirstByte asks a provider on loopback in turns directly and through the gateway, and
// reports by how much the times to the first byte of the reply's body differ.
func BenchmarkFirstByte(b *testing.B) {
	turn := `{"role":"user","content":"` + strings.Repeat(`if err != nil {\n\treturn \"x\"\n}\n`, 27) + `"},`
	for _, kibibytes := range []int{100, 800} {
		b.Run(fmt.Sprint(kibibytes, "KiB"), func(b *testing.B) {
			body := `{"model":"claude-opus-5","stream":true,"messages":[` + strings.Repeat(
				turn,
				kibibytes<<10/len(turn),
			) + `{}]}`
			var provider *url.URL
			r := newRig(b, func(w http.ResponseWriter, request *http.Request) {
				_, _ = io.Copy(io.Discard, request.Body)
				flush(w, events(messageStart))
			}, func(s *settings) {
				provider, _ = url.Parse(s.Upstreams[0].URL)
				s.OnUsage = func(agent.Result) {}
			})
			var direct, gated []time.Duration
			for b.Loop() {
				request := r.request(http.MethodPost, messages, body)
				request.URL.Host = provider.Host
				direct = append(direct, timeFirstByte(b, request))
				gated = append(gated, timeFirstByte(b, r.request(http.MethodPost, messages, body)))
			}
			slices.Sort(direct)
			slices.Sort(gated)
			for _, percentile := range []int{10, 50, 95} {
				i := len(direct) * percentile / 100
				b.ReportMetric((gated[i]-direct[i]).Seconds()*1e3, fmt.Sprintf("added-p%d-ms", percentile))
			}
		})
	}
}

func timeFirstByte(b *testing.B, request *http.Request) time.Duration {
	b.Helper()
	start := time.Now()
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		b.Fatal(err)
	}
	defer reply.Body.Close()
	if _, err := io.ReadFull(reply.Body, make([]byte, 1)); err != nil || reply.StatusCode != http.StatusOK {
		b.Fatal(reply.Status, err)
	}
	taken := time.Since(start)
	_, _ = io.Copy(io.Discard, reply.Body)
	return taken
}
