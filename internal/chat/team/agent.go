package team

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/markdown"
)

const maxNameLength = 64

// entry is an agent as the file has it.
type entry struct {
	Label        string `json:"label"`
	Color        string `json:"color"`
	Workspace    string `json:"workspace"`
	URL          string `json:"url"`
	Adapter      string `json:"adapter"`
	Port         uint16 `json:"port"`
	AgentID      string `json:"agentId"`
	Model        string `json:"model"`
	Token        string `json:"token"`
	SystemPrompt string `json:"systemPrompt"`
	Role         string `json:"role"`
}

func (l *loader) agent(name string, written entry) Agent {
	if name == "" || name != strings.TrimSpace(name) || utf8.RuneCountInString(name) > maxNameLength ||
		strings.ContainsFunc(name, func(r rune) bool { return r == '@' || !unicode.IsPrint(r) }) {
		l.fail("agents: %q cannot be mentioned; give it 1 to %d characters, with no @ and no space around them", name,
			maxNameLength)
	}
	a := Agent{
		Name: name, Label: cmp.Or(markdown.Line(written.Label, maxNameLength), name),
		Colour: l.colour(name, written.Color),
		Model:  strings.TrimSpace(written.Model), SystemPrompt: written.SystemPrompt,
		Role: strings.Join(strings.Fields(written.Role), " "),
	}
	a.offerToken(written.Token, "its token in "+filepath.Base(l.team.Path))
	switch {
	case written.Adapter != "":
		if written.Workspace != "" || written.URL != "" {
			l.fail("agents.%s has adapter, and also workspace or url; keep one", name)
		}
		a.Kind, a.Adapter = KindAdapter, written.Adapter
	case written.Workspace != "" && written.AgentID == "": // a config with agentId never used its workspaces
		l.inWorkspace(&a, written.Workspace)
	case written.URL != "":
		l.atURL(&a, written)
	default:
		l.onGateway(&a, written)
	}
	return a
}

func (l *loader) colour(name, written string) Colour {
	if written == "" {
		return Colours[len(l.team.Agents)%len(Colours)]
	}
	colour, ok := ColourNamed(written)
	if !ok {
		l.warn("agents.%s.color is %q, so its label has no colour; use one of: %s", name, written, ColourNames())
	}
	return colour
}

// offerToken gives the agent a token, unless it has one.
func (a *Agent) offerToken(token, source string) {
	token = strings.TrimSpace(token)
	if a.Token == "" && token != "" {
		a.Token, a.TokenSource = token, source
	}
}

func (l *loader) inWorkspace(a *Agent, workspace string) {
	if rest, ok := strings.CutPrefix(workspace, "~/"); ok {
		workspace = filepath.Join(l.env["HOME"], rest)
	}
	a.Kind, a.Workspace = KindWorkspace, Locate(workspace, l.dir)
	if _, err := os.Stat(filepath.Join(a.Workspace, OpenClawFile)); err != nil {
		l.fail("agents.%s.workspace: there is no %s in %s; correct the path, which starts at the current directory",
			a.Name, OpenClawFile, a.Workspace)
	}
	a.aimAt("openclaw")
}

// CheckURL returns an error unless text can be the base of an API.
func CheckURL(text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("write the API's whole address, such as https://api.openai.com/v1")
	}
	return nil
}

func (l *loader) atURL(a *Agent, written entry) {
	a.Kind, a.URL = KindURL, strings.TrimSpace(written.URL)
	if err := CheckURL(a.URL); err != nil {
		l.fail("agents.%s.url: %v", a.Name, err)
		return
	}
	if written.AgentID != "" && a.Model == "" {
		a.Model = "openclaw/" + written.AgentID
	}
	a.KeyVariable = keyVariableFor(a.URL, a.Model)
	a.offerToken(l.team.Keys[a.KeyVariable], a.KeyVariable)
}

func (l *loader) onGateway(a *Agent, written entry) {
	a.Kind, a.KeyVariable = KindGateway, gatewayTokenVariable
	port := written.Port
	if port != 0 {
		a.aimAt(strings.TrimSuffix("openclaw/"+written.AgentID, "/"))
	} else {
		a.aimAt("openclaw/" + cmp.Or(written.AgentID, a.Name))
		path, own := l.usersGateway()
		port = cmp.Or(l.gateway.Port, own.Port, defaultGatewayPort)
		if l.gateway.Token != "auto" {
			a.offerToken(l.gateway.Token, "gateway.token in "+filepath.Base(l.team.Path))
		}
		a.offerToken(own.Token(l.env), path)
	}
	a.URL = fmt.Sprintf("http://127.0.0.1:%d/v1", port)
	a.offerToken(l.team.Keys[gatewayTokenVariable], gatewayTokenVariable)
}

// aimAt sets the gateway's agent, unless the model names one. OpenClaw refuses any other model in its place.
func (a *Agent) aimAt(target string) {
	a.Target = target
	switch {
	case isOpenClawTarget(a.Model):
		a.Target, a.Model = a.Model, ""
	case a.Model == "default":
		a.Model = ""
	}
}

// CheckAdapters returns an error unless the user's own config can run each adapter that the team names.
func (t *Team) CheckAdapters(cfg *config.Config) error {
	for _, agent := range t.OfKind(KindAdapter) {
		if err := cfg.CheckAdapter(agent.Adapter); err != nil {
			return &config.Error{
				Path: t.Path, Problems: []string{fmt.Sprintf("agents.%s.adapter: %v", agent.Name, err)},
			}
		}
	}
	return nil
}
