package taskcmd

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/logs"
	"github.com/openswarm/openswarm/pkg/task"
)

const followInterval = 100 * time.Millisecond

// logLine is what `logs --json` prints for each line.
type logLine struct {
	Text string `json:"text"`
}

// LogsCommand returns `openswarm logs`.
func (s Commands) LogsCommand() *cobra.Command {
	var follow bool
	command := &cobra.Command{
		Use: "logs ID", Short: "Print the output of a task's agents and tests", Args: cobra.ExactArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			return s.logs(ctx, service, args[0], follow)
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the task ends or needs input")
	return s.WithJSONFlag(command)
}

func (s Commands) logs(ctx context.Context, service *control.Service, id string, follow bool) error {
	var printed int64
	for {
		// The status comes first, so that the log is complete if that is final.
		t, err := service.Task(ctx, id)
		if err != nil {
			return err
		}
		last := !follow || t.Status.Ended() || t.Status == task.NeedsInput
		log, done, err := logs.For(service).OpenLog(ctx, t)
		if err != nil {
			return err
		}
		printed, err = s.printLog(log, printed, last)
		done()
		if last && log.Size() == 0 {
			s.Err.Printf("%s has no log: it has not run, or its log is past retention.logDays or has been deleted.\n",
				t.ID)
		}
		if last || err != nil {
			return err
		}
		time.Sleep(followInterval)
	}
}

// printLog prints the log from an offset, and returns the next one. Unless it is
// the last call, it leaves a line that is still being written.
func (s Commands) printLog(log *io.SectionReader, offset int64, last bool) (int64, error) {
	for reader := bufio.NewReaderSize(io.NewSectionReader(log, offset, log.Size()), logs.LogPartBytes); ; {
		line, err := reader.ReadString('\n')
		if errors.Is(err, io.EOF) && (line == "" || !last) {
			return offset, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return offset, err
		}
		offset += int64(len(line))
		if !s.JSONFlag {
			s.Out.Printf("%s", line)
		} else if err := terminal.PrintJSONLine(s.Out, logLine{Text: strings.TrimSuffix(line, "\n")}); err != nil {
			return offset, err
		}
	}
}

// patch is what `diff --json` prints.
type patch struct {
	Diff string `json:"diff"`
}

// DiffCommand returns `openswarm diff`.
func (s Commands) DiffCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "diff ID", Short: "Print a task's change, as of its last stage", Args: cobra.ExactArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			diff, err := service.Diff(ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, patch{Diff: diff})
			case diff == "":
				s.Err.Printf("%s has changed nothing.\n", args[0])
			case !s.Out.Terminal: // `git apply` needs every byte as it is
				_, err = io.WriteString(s.Out.Raw, diff)
			default:
				s.printDiff(diff)
			}
			return err
		}),
	})
}

func (s Commands) printDiff(diff string) {
	colours := map[byte]terminal.Colour{'+': terminal.Green, '-': terminal.Red, '@': terminal.Cyan, 'd': terminal.Bold}
	for line := range strings.Lines(diff) {
		if c, ok := colours[line[0]]; ok {
			s.Out.Paint(c, line)
		} else {
			s.Out.Printf("%s", line)
		}
	}
}
