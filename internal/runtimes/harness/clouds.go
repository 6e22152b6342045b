package harness

import (
	"cmp"
	"slices"
)

// GoogleSignInHosts issue and describe Google's access tokens.
var GoogleSignInHosts = []string{"https://oauth2.googleapis.com", "https://www.googleapis.com"}

// VertexHosts returns the hosts of Vertex AI in a location, and the hosts at which a service account signs in.
func VertexHosts(location string) []string {
	hosts := slices.Concat(GoogleSignInHosts, []string{
		"https://sts.googleapis.com", "https://iamcredentials.googleapis.com", "https://aiplatform.googleapis.com",
	})
	switch location {
	case "", "global":
		return hosts
	case "us", "eu":
		return append(hosts, "https://aiplatform."+location+".rep.googleapis.com")
	}
	return append(hosts, "https://"+location+"-aiplatform.googleapis.com")
}

// BedrockHosts returns the hosts of Amazon Bedrock in the region that a process's environment names,
// and the hosts that give the process temporary credentials.
func BedrockHosts(environ []string) []string {
	region := cmp.Or(ValueIn(environ, "AWS_REGION"), ValueIn(environ, "AWS_DEFAULT_REGION"), "us-east-1")
	hosts := []string{
		"https://bedrock-mantle." + region + ".api.aws", "https://sts.amazonaws.com",
		ValueIn(environ, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"), ValueIn(environ, "AWS_ENDPOINT_URL_STS"),
	}
	for _, service := range []string{"bedrock-runtime", "bedrock", "sts", "oidc", "portal.sso"} {
		hosts = append(hosts, "https://"+service+"."+region+".amazonaws.com")
	}
	return hosts
}
