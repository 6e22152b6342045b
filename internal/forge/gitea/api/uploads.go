package api

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

// downloadClient sets no time limit of its own, since a file may be large. It follows redirects, as to a server's
// object storage, but without the token.
var downloadClient = &http.Client{CheckRedirect: func(request *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	if len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	request.Header.Del("Authorization")
	return nil
}}

// UploadURL returns the address of the upload with the given UUID.
func (c Client) UploadURL(uuid string) string {
	return strings.TrimRight(c.URL, "/") + "/attachments/" + url.PathEscape(uuid)
}

// Download opens the upload at an address that [Client.UploadURL] has returned.
func (c Client) Download(ctx context.Context, address string) (io.ReadCloser, error) {
	if !strings.HasPrefix(address, c.UploadURL("")) {
		return nil, Info.Errorf(codehost.Refused, "It is not on the server in gitea.url.")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	request.Header.Set("Authorization", "token "+c.Token)
	response, err := downloadClient.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, classify(Call{Purpose: "download a file"}, response, "")
	}
	return response.Body, nil
}
