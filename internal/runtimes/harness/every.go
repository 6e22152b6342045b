package harness

import (
	"sync"
	"time"
)

// every calls do at intervals, from one goroutine, until stop returns.
func every(interval time.Duration, do func()) (stop func()) {
	stopped := make(chan struct{})
	var doing sync.WaitGroup
	doing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(interval):
				do()
			}
		}
	})
	return func() {
		close(stopped)
		doing.Wait()
	}
}
