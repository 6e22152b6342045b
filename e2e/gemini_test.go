//go:build agents

package e2e_test

var _ = registerAgent(realAgent{
	adapter: "gemini", model: "gemini-2.5-pro", keyVariable: "GEMINI_API_KEY", keepsSessions: true, namesReset: true,
	connect: func(w *world, url string) { w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+url) },
})
