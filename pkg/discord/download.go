package discord

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const maxRedirects = 5

// cdnHosts are where Discord keeps the files of messages.
var cdnHosts = []string{"cdn.discordapp.com", "media.discordapp.net"}

// Attachment is a file of a message. Its URL is signed, needs no token, and lasts about a day.
type Attachment struct {
	Name string `json:"filename"`
	URL  string `json:"url"`
	Size int64  `json:"size"`
}

// Download opens the URL of an [Attachment]. It asks only Discord's CDN or the API's own host, also after a
// redirect, and sends no token. ctx also bounds the reading. It makes one try, and fails with an [*Error].
func (c *Client) Download(ctx context.Context, address string) (io.ReadCloser, error) {
	elsewhere := &Error{Kind: Refused, Message: "its address is not Discord's"}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !c.servesFiles(request.URL) {
		return nil, elsewhere
	}
	client := &http.Client{
		Transport: c.session.Client.Transport,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if !c.servesFiles(next.URL) || len(earlier) > maxRedirects {
				return elsewhere
			}
			return nil
		},
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, c.classify(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close() // nothing of it is needed
	failure := &Error{Kind: Unavailable, Message: "Discord answered " + response.Status}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		failure.Kind = Outage
	}
	return nil, failure
}

func (c *Client) servesFiles(address *url.URL) bool {
	isCDN := address.Scheme == "https" && slices.Contains(cdnHosts, strings.ToLower(address.Host))
	isAPI := address.Scheme == c.api.Scheme && strings.EqualFold(address.Host, c.api.Host)
	return address.User == nil && (isCDN || isAPI)
}
