package config

import (
	"maps"
	"net"
	"slices"
)

// Webhooks are the endpoints at which services tell of changes. Each is on if it has a secret.
type Webhooks struct {
	Listen string `yaml:"listen"`
	// Secrets has an entry for each service that sends webhooks, by its name. Its key in the config is NAMESecret.
	Secrets map[string]*Secret `yaml:"-"`
}

func webhookSecretKey(service string) string { return service + "Secret" }

func (r *reader) validateWebhooks() {
	hooks := r.cfg.Webhooks
	var keys []string
	hasSecret := false
	for _, service := range slices.Sorted(maps.Keys(hooks.Secrets)) {
		key := webhookSecretKey(service)
		keys = append(keys, key)
		switch {
		case *hooks.Secrets[service] != "":
			hasSecret = true
		case r.lines["webhooks."+key] != 0 && hooks.Listen != "":
			r.fail("webhooks."+key, "it is empty, so anyone could sign a delivery; set it, or remove the key")
		}
	}
	_, _, err := net.SplitHostPort(hooks.Listen)
	switch {
	case hooks.Listen == "" && hasSecret:
		r.warn("webhooks", "listen is empty, so no delivery is received")
	case hooks.Listen == "":
	case err != nil:
		r.fail("webhooks.listen", "want an address with a port, such as 127.0.0.1:3848")
	case !hasSecret:
		r.fail("webhooks", "set %s; a delivery must be signed", Alternatives(keys))
	}
}
