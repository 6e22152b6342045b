package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// appScopes are the same in every request, since asking for other scopes revokes the app's earlier tokens.
const appScopes = "read,write,app:assignable,app:mentionable"

// TokenSource gives an app's access tokens. It is safe for concurrent use.
type TokenSource interface {
	// Token returns a token to use. If refused is set, Linear has just refused that one, and Token returns another.
	Token(ctx context.Context, refused string) (string, error)
}

// App is an OAuth application that has the client credentials grant turned on.
type App struct {
	ClientID, ClientSecret string
	// URL is as in [Config.URL]. The token endpoint is beside it.
	URL string
}

// NewToken asks Linear for an access token of the app's own user. The expiry is zero if Linear names none.
// NewToken fails as the methods of a [Client] do.
func (a App) NewToken(ctx context.Context) (token string, expiry time.Time, err error) {
	base := strings.TrimSuffix(strings.TrimRight(cmp.Or(a.URL, defaultURL), "/"), "/graphql")
	grant := clientcredentials.Config{
		ClientID: a.ClientID, ClientSecret: a.ClientSecret, TokenURL: base + "/oauth/token",
		Scopes: []string{appScopes}, AuthStyle: oauth2.AuthStyleInParams,
	}
	granted, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, newHTTPClient()))
	switch {
	case err == nil:
		return granted.AccessToken, granted.Expiry, nil
	case ctx.Err() != nil:
		return "", time.Time{}, context.Cause(ctx)
	}
	return "", time.Time{}, classifyGrantFailure(err)
}

func classifyGrantFailure(err error) *Error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return &Error{Kind: Outage, Message: err.Error()}
	}
	failure := classifyStatus(refusal.Response)
	if refusal.Response.StatusCode == http.StatusBadRequest && refusal.ErrorCode != "" {
		failure.Kind = BadCredentials
	}
	failure.Message = cmp.Or(refusal.ErrorDescription, refusal.ErrorCode, failure.Message)
	return failure
}

// NewAppURL returns the address of Linear's form for a new private app, filled in for the client credentials grant.
// Linear wants the authorization code grant and a redirect address as well. The name must be ASCII, without "Linear".
func NewAppURL(name, homepage string) string {
	manifest := fmt.Sprintf(`{"schemaVersion":"1.0.0","distribution":"private","developer":{"name":%[1]q},`+
		`"oauth":{"client_name":%[1]q,"client_uri":%[2]q,"redirect_uris":["http://localhost/callback"],`+
		`"grant_types":["authorization_code","client_credentials"]}}`, name, homepage)
	return "https://linear.app/settings/api/applications/new?manifest=" + url.QueryEscape(manifest)
}
