package fakechat_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/chatops"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/fake/chat/transporttest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, func(*testing.T) (fakechat.Server, func() chatops.Transport) {
		memory := fakechat.NewMemory()
		return memory, memory.Transport
	})
}
