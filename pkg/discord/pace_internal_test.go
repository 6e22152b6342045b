package discord

import (
	"testing"
	"time"
)

func TestAFlappingGatewayStaysFarWithinTheIdentifyQuota(t *testing.T) {
	t.Parallel()
	var quota identifyQuota
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	sessions := 0
	for now := start; now.Sub(start) < 24*time.Hour && sessions < 1000; now = now.Add(quota.wait(now)) {
		sessions++
		if sessions <= identifyBurst && now != start {
			t.Fatalf("session %d had to wait", sessions)
		}
		quota.spend(now)
	}
	if sessions < 400 || sessions >= 500 {
		t.Errorf("got %d sessions in a day, want just under 500", sessions)
	}
	if wait := quota.wait(start.Add(25 * time.Hour)); wait != 0 {
		t.Errorf("after a quiet hour the wait is %s, want none", wait)
	}
}

func TestRetriesStartSoonAndStayWithinAMinute(t *testing.T) {
	t.Parallel()
	first, late := retryDelay(1), retryDelay(10_000)
	if first > time.Second || late < 45*time.Second || late > time.Minute {
		t.Errorf("got %s at first and %s later", first, late)
	}
}
