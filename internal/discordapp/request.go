package discordapp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"github.com/bwmarrin/discordgo"
)

// redirection sends each request to its address, since the library's own is fixed.
type redirection struct {
	to *url.URL
}

func (r redirection) RoundTrip(request *http.Request) (*http.Response, error) {
	moved := request.Clone(request.Context())
	moved.Host, moved.URL.Scheme, moved.URL.Host = "", r.to.Scheme, r.to.Host
	moved.URL.Path = path.Join("/", r.to.Path, request.URL.Path)
	return http.DefaultTransport.RoundTrip(moved)
}

func read[Answer any](ctx context.Context, session *discordgo.Session, address string) (answer Answer, err error) {
	body, err := session.Request(http.MethodGet, address, nil, discordgo.WithContext(ctx))
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if refusal, ok := errors.AsType[*discordgo.RESTError](err); ok && refusal.Response.StatusCode == http.StatusUnauthorized {
		return answer, fmt.Errorf("the token was refused; copy a new one with Reset Token, under Bot at %s", Portal)
	} else if err != nil {
		return answer, fmt.Errorf("there is no usable answer from Discord (%.200w); check the network, and try again", err)
	}
	return answer, nil
}
