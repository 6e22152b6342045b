package egress

import (
	"context"
	"errors"
	"slices"
)

// MaxReported is the most hosts that a [Report] lists of each kind.
const MaxReported = 20

// Report is what a process could not reach. Its hosts are entries for an allow-list, in the order of their first use.
type Report struct {
	// Refused are not allowed.
	Refused []string
	// Failed are allowed, but the last try to connect to them failed.
	Failed []Failure
}

// Failure is a try to connect to an allowed host.
type Failure struct {
	Host  string
	Cause error
}

// IsOutage reports whether time may mend any failure, which it will not if the user's own proxy has refused.
func (r Report) IsOutage() bool {
	return slices.ContainsFunc(r.Failed, func(f Failure) bool { return !errors.Is(f.Cause, errUpstreamRefused) })
}

// Report returns what could not be reached so far.
func (p *Proxy) Report() Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Report{Refused: slices.Clone(p.report.Refused), Failed: slices.Clone(p.report.Failed)}
}

// record notes how a try to connect has ended.
func (p *Proxy) record(d Destination, err error) {
	if errors.Is(err, context.Canceled) { // the client has gone, which says nothing of the host
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	report, host := &p.report, d.Entry()
	report.Failed = slices.DeleteFunc(report.Failed, func(f Failure) bool { return f.Host == host })
	refused := errors.Is(err, errNotAllowed) || errors.Is(err, errPrivateAddress)
	switch {
	case refused && len(report.Refused) < MaxReported && !slices.Contains(report.Refused, host):
		report.Refused = append(report.Refused, host)
	case !refused && err != nil && len(report.Failed) < MaxReported:
		report.Failed = append(report.Failed, Failure{Host: host, Cause: err})
	}
}
