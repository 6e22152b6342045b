package linear_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/linear"
)

func TestOnlyUploadsGetTheKey(t *testing.T) {
	t.Parallel()
	const proxy = "https://proxy.example/graphql"
	for _, test := range []struct {
		api, link string
		want      bool
	}{
		{"", "https://uploads.linear.app/a/b", true},
		{"", "http://uploads.linear.app/a/b", false},
		{"", "https://uploads.linear.app:8443/a", false},
		{"", "https://uploads.linear.app.example/a", false},
		{"", "https://uploads.linear.app@other.example/a", false},
		{"", "https://api.linear.app/uploads/a", false},
		{proxy, "https://proxy.example/uploads/a", true},
		{proxy, "http://proxy.example/uploads/a", false},
		{proxy, "https://proxy.example/uploads/../graphql", false},
	} {
		if got := linear.NewClient(linear.Config{URL: test.api}).IsUpload(test.link); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestTheLinkForANewAppHasItsManifest(t *testing.T) {
	t.Parallel()
	link, err := url.Parse(linear.NewAppURL("Swarm & Co", "https://swarm.example"))
	if err != nil {
		t.Fatal(err)
	}
	manifest := link.Query().Get("manifest")
	if !json.Valid([]byte(manifest)) || !strings.Contains(manifest, `"client_name":"Swarm & Co"`) {
		t.Errorf("got the manifest %s", manifest)
	}
}
