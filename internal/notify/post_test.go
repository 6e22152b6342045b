package notify_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/notify"
	"github.com/openswarm/openswarm/internal/outbox"
)

func TestRetryAfterIsHeededForUpToAnHour(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		header string
		want   time.Duration
	}{
		{http.StatusTooManyRequests, "120", 2 * time.Minute},
		{http.StatusServiceUnavailable, "120", 2 * time.Minute},
		{http.StatusServiceUnavailable, "99999999", time.Hour},
		{http.StatusBadGateway, "", 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
			reply.Header().Set("Retry-After", c.header)
			reply.WriteHeader(c.status)
		}))
		t.Cleanup(server.Close)
		before := time.Now()
		err := notify.Post(t.Context(), "key", config.Secret(server.URL), "id", "text")
		failure, ok := errors.AsType[*outbox.Error](err)
		if !ok || failure.Final || failure.Reason.Until.Before(before.Add(c.want)) || failure.Reason.Until.After(time.Now().Add(c.want)) {
			t.Errorf("%d with Retry-After %q gave %+v, want another try in %s", c.status, c.header, failure, c.want)
		}
	}
}
