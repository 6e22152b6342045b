package web

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

var functions = template.FuncMap{
	"markdown": renderMarkdown, "prose": prose, "line": markdown.Line, "plain": plain, "visible": visible,
	"buttons": buttonsFor, "buttonsBeside": buttonsBeside, "orders": ordersOf, "isWebAddress": isWebAddress,
	"words": words[string], "status": words[task.Status], "kind": words[task.EventKind], "code": words[task.ReasonCode],
	"dollars": dollars, "count": humanize.Comma, "percent": percent, "took": took, "gauge": gaugeOf, "bars": bars,
	"operationBadge":   operationBadge,
	"attachmentLimits": attachmentLimits, "maxAttachmentBytes": func() int { return task.MaxAttachmentBytes },
	"minute": func(t time.Time) time.Time { return t.Truncate(time.Minute) },
	"minus":  func(a, b int) int { return a - b },
	"share": func(part, whole int) string {
		return fmt.Sprintf("%.0f%%", percent(float64(part), float64(whole)))
	},
}

// sentence makes a sentence of an error's text.
func sentence(text string) string {
	return capital(strings.TrimSuffix(text, ".")) + "."
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// words makes a label of a name such as needs_input.
func words[Name ~string](name Name) string {
	return capital(strings.NewReplacer("pr_", "PR ", "ci_", "CI ", "_", " ").Replace(string(name)))
}

// isWebAddress reports whether a link from outside may be offered. Some checks have none, or one that is no page.
func isWebAddress(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

// dollars is a short [agent.Usage.Cost].
func dollars(usage agent.Usage) string {
	if !usage.CostKnown && usage.CostUSD == 0 {
		return "unknown"
	}
	return strings.NewReplacer("at least ", "≥ ", "an estimated ", "≈ ").Replace(usage.Cost())
}

func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1000*min(part/whole, 1)) / 10
}

func took(step overview.Step) string {
	span := step.EndedAt.Sub(step.Time)
	if span < 10*time.Second {
		return fmt.Sprintf("%.1fs", span.Seconds())
	}
	return strings.NewReplacer("h", "h ", "m", "m ").Replace(span.Round(time.Second).String())
}

// gauge is a limit as a bar.
type gauge struct {
	control.Limit
	Label, Reading string
	Percent        float64
	// Level is low, high or full.
	Level string
}

func gaugeOf(limit control.Limit) gauge {
	g := gauge{Limit: limit, Percent: percent(limit.Used, limit.Limit), Level: "low"}
	g.Label = cmp.Or(map[string]string{ //nolint:gosec // These tokens are a model's.
		"budget.dailyUsd": "Spend in 24 hours", "budget.perTaskUsd": "Costliest running task",
		"budget.perTaskTokens": "Tokens of a running task",
		"maxConcurrentTasks":   "Slots", "rateLimit.maxTasks": "Starts in the window",
		"rateLimit.maxTasksPerProject": "Starts", "turbo.dailyCap": "Turbo starts",
	}[limit.Name], limit.Name)
	if limit.Project != "" {
		g.Label += " in " + limit.Project
	}
	used, all := humanize.Commaf(limit.Used), humanize.Commaf(limit.Limit)
	if limit.Unit == "usd" {
		used, all = fmt.Sprintf("$%.2f", limit.Used), fmt.Sprintf("$%g", limit.Limit)
	}
	g.Reading = capital(limit.Qualify(used)) + " of " + all
	switch {
	case limit.Unit == "tasks": // slots are there to be used
	case g.Percent >= 100:
		g.Level = "full"
	case g.Percent >= 80:
		g.Level = "high"
	}
	return g
}
