//go:build agents

package e2e_test

import "github.com/openswarm/openswarm/internal/config"

var (
	_         = registerAgent(realCodex)
	realCodex = realAgent{
		adapter: config.AdapterCodex, model: "gpt-5.5", keyVariable: "OPENAI_API_KEY", keepsSessions: true, namesReset: true,
		connect: func(w *world, url string) {
			w.dir.Write(files{".codex/config.toml": "openai_base_url = '" + url + "/v1'\n"})
		},
	}
)
