package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/task"
)

const followInterval = 100 * time.Millisecond

// logLine is what `logs --json` prints for each line.
type logLine struct {
	Text string `json:"text"`
}

func (s *session) logsCommand() *cobra.Command {
	var follow bool
	command := &cobra.Command{
		Use: "logs ID", Short: "Print the output of a task's agents and tests", Args: cobra.ExactArgs(1),
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
			return s.logs(ctx, service, args[0], follow)
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the task ends or needs input")
	return s.reports(command)
}

func (s *session) logs(ctx context.Context, service *control.Service, id string, follow bool) error {
	var printed int64
	for {
		// The status comes first, so that the log is complete if that is final.
		t, err := service.Task(ctx, id)
		if err != nil {
			return err
		}
		last := !follow || t.Status.Ended() || t.Status == task.NeedsInput
		log, done, err := service.OpenLog(ctx, t)
		if err != nil {
			return err
		}
		printed, err = s.printLog(log, printed, last)
		if done(); last && log.Size() == 0 {
			s.err.printf("%s has no log: it has not run, or its log is past retention.logDays or has been deleted.\n", t.ID)
		}
		if last || err != nil {
			return err
		}
		time.Sleep(followInterval)
	}
}

// printLog prints the log from an offset, and returns the next one. Unless it is
// the last call, it leaves a line that is still being written.
func (s *session) printLog(log *io.SectionReader, offset int64, last bool) (int64, error) {
	for reader := bufio.NewReaderSize(io.NewSectionReader(log, offset, log.Size()), control.LogPartBytes); ; {
		line, err := reader.ReadString('\n')
		if errors.Is(err, io.EOF) && (line == "" || !last) {
			return offset, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return offset, err
		}
		offset += int64(len(line))
		if !s.jsonFlag {
			s.out.printf("%s", line)
		} else if err := printJSONLine(s.out, logLine{Text: strings.TrimSuffix(line, "\n")}); err != nil {
			return offset, err
		}
	}
}

// patch is what `diff --json` prints.
type patch struct {
	Diff string `json:"diff"`
}

func (s *session) diffCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "diff ID", Short: "Print a task's change, as of its last stage", Args: cobra.ExactArgs(1),
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
			diff, err := service.Diff(ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.jsonFlag:
				return printJSON(s.out, patch{Diff: diff})
			case diff == "":
				s.err.printf("%s has changed nothing.\n", args[0])
			case !s.out.terminal: // `git apply` needs every byte as it is
				_, err = io.WriteString(s.out.raw, diff)
			default:
				s.printDiff(diff)
			}
			return err
		}),
	})
}

func (s *session) printDiff(diff string) {
	colours := map[byte]colour{'+': green, '-': red, '@': cyan, 'd': bold}
	for line := range strings.Lines(diff) {
		if c, ok := colours[line[0]]; ok {
			s.out.paint(c, line)
		} else {
			s.out.printf("%s", line)
		}
	}
}
