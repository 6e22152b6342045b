package discord

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestFilesComeOnlyFromDiscordsHosts(t *testing.T) {
	t.Parallel()
	client, err := New(Options{Token: "token", ChannelID: "1"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"https://cdn.discordapp.com/attachments/1/2/a.png?hm=3": true,
		"https://media.discordapp.net/a.png":                    true,
		"http://cdn.discordapp.com/a.png":                       false,
		"https://cdn.discordapp.com:8443/a.png":                 false,
		"https://cdn.discordapp.com.example.com/a.png":          false,
		"https://cdn.discordapp.com@example.com/a.png":          false,
	} {
		if parsed, err := url.Parse(address); err != nil || client.servesFiles(parsed) != want {
			t.Errorf("%s: want %v (%v)", address, want, err)
		}
	}
}

func TestADownloadSendsNoTokenAndFollowsNoRedirectElsewhere(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("another host was asked")
	}))
	defer elsewhere.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent")
		}
		_, _ = io.WriteString(w, "content")
	})
	mux.Handle("/moved", http.RedirectHandler("/file", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusFound))
	mux.HandleFunc("/down", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	api := httptest.NewServer(mux)
	defer api.Close()
	client, err := New(Options{Token: "token", ChannelID: "1", APIURL: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer client.CloseIdleConnections()

	for address, want := range map[string]string{
		api.URL + "/moved": "content", api.URL + "/away": string(Refused), elsewhere.URL: string(Refused),
		api.URL + "/down": string(Outage), api.URL + "/expired": string(Unavailable),
	} {
		var got strings.Builder
		body, err := client.Download(t.Context(), address)
		if failure, failed := errors.AsType[*Error](err); failed {
			got.WriteString(string(failure.Kind))
		} else {
			_, err = io.Copy(&got, body)
			err = errors.Join(err, body.Close())
		}
		if got.String() != want {
			t.Errorf("%s gave %q (%v), want %q", address, &got, err, want)
		}
	}
}
