package discord_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/discord"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/fake/chat/transporttest"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
)

func open(t *testing.T, fake *fakediscord.Server) chatops.Transport {
	t.Helper()
	transport, err := discord.New(discord.Options{Token: fake.Token, ChannelID: fake.ChannelID, APIURL: fake.URL})
	if err != nil {
		t.Fatal(err)
	}
	return transport
}

func TestConformance(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, func(t *testing.T) (fakechat.Server, func() chatops.Transport) {
		t.Helper()
		fake := fakediscord.New(t)
		return fake, func() chatops.Transport { return open(t, fake) }
	})
}

// The JSON is as the first release with a journal has stored it.
func TestAStoredInteractionIsStillRead(t *testing.T) {
	t.Parallel()
	const stored = `{"id":"5","application_id":"1","token":"expired","type":2,"channel_id":"8","channel":{"parent_id":""},
		"member":{"user":{"id":"1001","username":"alice"},"roles":null},
		"data":{"custom_id":"","name":"auto","value":"","type":1,"options":[
			{"custom_id":"","name":"start","value":"","type":1,"options":[
				{"custom_id":"","name":"pair","value":"true","options":null,"type":5}]}]}}`
	used, err := open(t, fakediscord.New(t)).DecodeInteraction([]byte(stored))
	if err != nil || used.Option("pair") != "true" {
		t.Fatalf("got %+v (%v), want the option pair", used, err)
	}
	if acknowledged, err := used.WasAcknowledged(t.Context()); acknowledged || err != nil {
		t.Errorf("got %t (%v) for a token that Discord does not know, want false", acknowledged, err)
	}
}
