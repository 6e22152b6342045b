package team

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// OpenClawFile holds the settings of an OpenClaw instance.
const OpenClawFile = "openclaw.json"

const defaultGatewayPort = 18789

// sharedGateway is the key "gateway": one that the user runs for the whole team.
type sharedGateway struct {
	Port  uint16 `json:"port"`
	Token string `json:"token"`
}

// GatewaySettings is the part of an openclaw.json that says how to reach its gateway.
type GatewaySettings struct {
	Port uint16
	Auth struct{ Token json.RawMessage }
}

// ReadGatewaySettings reads an openclaw.json, which need not exist.
func ReadGatewaySettings(path string) (GatewaySettings, error) {
	settings, err := harness.ReadSettings[struct{ Gateway GatewaySettings }](path)
	return settings.Gateway, err
}

// Token returns the gateway's token. If the settings refer to OPENCLAW_GATEWAY_TOKEN,
// that is looked up in env. It is empty if they refer to anything else.
func (s GatewaySettings) Token(env config.Env) string {
	token := harness.Decode[string](s.Auth.Token)
	if token == "${"+gatewayTokenVariable+"}" {
		return env[gatewayTokenVariable]
	}
	if strings.Contains(token, "${") {
		return ""
	}
	return token
}

func (l *loader) usersGateway() (path string, settings GatewaySettings) {
	dir := cmp.Or(l.env["OPENCLAW_STATE_DIR"],
		filepath.Join(cmp.Or(l.env["OPENCLAW_HOME"], l.env["HOME"], "/"), ".openclaw"))
	path = cmp.Or(l.env["OPENCLAW_CONFIG_PATH"], filepath.Join(dir, OpenClawFile))
	settings, err := ReadGatewaySettings(path)
	if err != nil {
		l.warn("going on without your gateway's settings: %v", err)
	}
	return path, settings
}

func isOpenClawTarget(model string) bool {
	return model == "openclaw" || strings.HasPrefix(model, "openclaw/") || strings.HasPrefix(model, "openclaw:") ||
		strings.HasPrefix(model, "agent:")
}
