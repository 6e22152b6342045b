package codecmd

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control/project"
	"github.com/openswarm/openswarm/internal/registry"
)

// The text shows so many of each list. JSON has them all.
const (
	maxListedFiles   = 20
	maxListedSymbols = 50
)

// onCode completes a command that reads a repository, for which no config is read.
func (s Commands) onCode(
	command *cobra.Command, act func(context.Context, *project.Code, []string) error,
) *cobra.Command {
	dir := command.Flags().String("path", ".", "the repository's `directory`")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		location, err := s.Locate()
		if err != nil {
			return err
		}
		code, err := project.CodeAt(cmd.Context(), location.Home, location.WithoutFiles(), *dir)
		if err != nil {
			return err
		}
		return act(cmd.Context(), code, args)
	}
	return s.WithJSONFlag(command)
}

// ImpactCommand returns `openswarm impact`.
func (s Commands) ImpactCommand() *cobra.Command {
	return s.onCode(&cobra.Command{
		Use: `impact "TEXT"`, Short: "Find the files that a task concerns, their dependents and their tests",
		Args: cobra.ExactArgs(1),
		Long: "Find the files at the repository's HEAD that a task concerns, from the paths, stack traces, symbols\n" +
			"and words in its text; and their dependents and tests. A TEXT of - is read from standard input.",
	}, func(ctx context.Context, code *project.Code, args []string) error {
		text, err := terminal.ReadText(args[0])
		if err != nil {
			return err
		}
		impact, err := code.Impact(ctx, text)
		if err != nil {
			return err
		}
		s.warnIfGoOnly()
		if s.JSONFlag {
			return terminal.PrintJSON(s.Out, impact)
		}
		s.printImpact(impact)
		return nil
	})
}

func (s Commands) warnIfGoOnly() {
	if note := registry.GoOnlyNote(); note != "" {
		s.Warn(note)
	}
}

func (s Commands) printImpact(impact registry.Impact) {
	if len(impact.Files) == 0 {
		s.Out.Printf("No committed file fits the text. Name a path or a symbol, or paste a stack trace.\n")
		return
	}
	s.Out.Printf("Scope: %s\n", impact.Scope)
	s.printPaths("Files", impact.Files)
	s.printPaths("Dependents", impact.Dependents)
	s.printPaths("Tests", impact.Tests)
}

func (s Commands) printPaths(title string, paths []string) {
	s.Out.Paint(terminal.Bold, fmt.Sprintf("\n%s (%d)\n", title, len(paths)))
	for _, path := range paths[:min(len(paths), maxListedFiles)] {
		s.Out.Printf("  %s\n", cell(path))
	}
	s.printRest(len(paths) - maxListedFiles)
}

func (s Commands) printRest(count int) {
	if count > 0 {
		s.Out.Printf("  … and %d more, which --json lists\n", count)
	}
}

// cell keeps a name from passing for further lines or columns.
var cell = strings.NewReplacer("\n", `\n`, "\t", `\t`, "\v", `\v`, "\f", `\f`).Replace

// RegistryCommand returns `openswarm registry`.
func (s Commands) RegistryCommand() *cobra.Command {
	var query registry.Query
	command := &cobra.Command{
		Use: "registry [NAME]", Short: "Sum up a repository's code, or search its symbols", Args: cobra.MaximumNArgs(1),
		Long: "Sum up the code at the repository's HEAD. With a NAME or a filter, list the symbols that fit them all.",
	}
	command.Flags().BoolVar(&query.Deprecated, "deprecated", false, "list the symbols that are marked as deprecated")
	command.Flags().BoolVar(&query.Untested, "untested", false, "list the functions that no test reaches")
	command.Flags().BoolVar(&query.Risky, "risky", false,
		"list the functions that are complex, or fairly complex and untested")
	return s.onCode(command, func(ctx context.Context, code *project.Code, args []string) error {
		if len(args) > 0 {
			query.Name = args[0]
		} else if query == (registry.Query{}) {
			totals, err := code.Totals(ctx)
			return terminal.PrintView(s.Session, totals, err)
		}
		symbols, err := code.Search(ctx, query)
		if err != nil {
			return err
		}
		s.warnIfGoOnly()
		return s.printSymbols(symbols)
	})
}

func (s Commands) printSymbols(symbols []registry.Symbol) error {
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, symbols)
	}
	if len(symbols) == 0 {
		s.Out.Printf("No symbol fits.\n")
		return nil
	}
	var rows strings.Builder
	rows.WriteString("SYMBOL\tKIND\tPLACE\tLINES\tCOMPLEXITY\tNOTES\n")
	for _, symbol := range symbols[:min(len(symbols), maxListedSymbols)] {
		complexity := "-"
		if symbol.Complexity > 0 {
			complexity = strconv.Itoa(symbol.Complexity)
		}
		fmt.Fprintf(&rows, "%s\t%s\t%s:%d\t%d\t%s\t%s\n",
			cell(symbol.Name), symbol.Kind, cell(symbol.Path), symbol.Line, symbol.Lines, complexity,
			cmp.Or(symbol.Words(), "-"))
	}
	err := s.PrintTable(rows.String())
	s.printRest(len(symbols) - maxListedSymbols)
	return err
}
