//go:build agents

package e2e_test

import "github.com/openswarm/openswarm/internal/config"

var _ = registerAgent(realAgent{
	adapter: config.AdapterGemini, model: "gemini-2.5-pro", keyVariable: "GEMINI_API_KEY", keepsSessions: true, namesReset: true,
	connect: func(w *world, url string) { w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+url) },
})
