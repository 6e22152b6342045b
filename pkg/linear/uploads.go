package linear

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

const (
	apiHost         = "api.linear.app"
	uploadHost      = "uploads.linear.app"
	downloadTimeout = 5 * time.Minute
	maxRedirects    = 5
)

// IsUpload reports whether a link is to a file that Linear stores, and so whether the client's credentials may be
// sent there. Those are at https://uploads.linear.app, and under /uploads/ at an endpoint that is not Linear's own.
func (c *Client) IsUpload(link string) bool {
	target, err := url.Parse(link)
	if err != nil || target.User != nil || strings.Trim(target.Path, "/") == "" {
		return false
	}
	if target.Scheme == "https" && strings.EqualFold(target.Host, uploadHost) {
		return true
	}
	api, err := url.Parse(c.api.url)
	if err != nil || strings.EqualFold(api.Hostname(), apiHost) {
		return false
	}
	sameOrigin := target.Scheme == api.Scheme && strings.EqualFold(target.Host, api.Host)
	return sameOrigin && strings.HasPrefix(path.Clean(target.Path), "/uploads/")
}

// Download opens an upload, and follows redirects without the credentials.
// It fails with [NotFound] if the file cannot be had on any try.
func (c *Client) Download(ctx context.Context, link string) (io.ReadCloser, error) {
	if !c.IsUpload(link) {
		return nil, &Error{Kind: NotFound, Message: "the link is not to an upload"}
	}
	body, err := c.api.download(ctx, link)
	if !isKind(err, BadCredentials) {
		return body, err
	}
	// The file may be another workspace's. A query tells whether the credentials are at fault, and renews a token.
	if _, err := c.Viewer(ctx); err != nil {
		return nil, err
	}
	body, err = c.api.download(ctx, link)
	if isKind(err, BadCredentials) {
		return nil, &Error{Kind: NotFound, Message: "the file is not open to " + c.api.credentialName()}
	}
	return body, err
}

func (e *endpoint) download(ctx context.Context, link string) (io.ReadCloser, error) {
	token, err := e.token(ctx, "")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, &Error{Kind: NotFound, Message: err.Error()}
	}
	request.Header.Set("Authorization", e.authorization(token))
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: followWithoutCredentials}
	response, err := client.Do(request)
	if err != nil {
		return nil, transportFailure(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close() // nothing was read from it
	failure := classifyStatus(response)
	mayPass := response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusRequestTimeout
	if failure.Kind == Outage && !mayPass {
		failure.Kind = NotFound
	}
	return nil, failure
}

// transportFailure leaves the address out of its message, since the target of a redirect is signed.
func transportFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return &Error{Kind: Outage, Message: err.Error()}
}

// followWithoutCredentials is stricter than net/http, which keeps the header for another port or a subdomain.
func followWithoutCredentials(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Authorization")
	return nil
}
