// Package gh stands in for GitHub's command line, for agents that hold no token.
// It records the pull request that they ask for, which OpenSwarm opens at the end.
package gh

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/openswarm/openswarm/internal/atomicfile"
)

// Flag makes any program that links this package the stand-in. The path of a [Record] follows it.
const Flag = "--openswarm-gh"

// url is the placeholder address of the one pull request. The real pull request does not exist yet.
const url = "https://openswarm.invalid/local/repository/pull/1"

const maxBodyBytes = 64 << 10

// Pull is the pull request as the agents have made it.
type Pull struct {
	// Title is empty until it has been created.
	Title    string    `json:"title,omitempty"`
	Body     string    `json:"body,omitempty"`
	Comments []Comment `json:"comments,omitempty"`

	Draft     bool     `json:"draft,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Reviewers []string `json:"reviewers,omitempty"`
}

// Comment is a review, or a plain comment.
type Comment struct {
	// State is APPROVED, CHANGES_REQUESTED or COMMENTED.
	State string `json:"state"`
	Body  string `json:"body"`
}

// Record is the file that the stand-in works on.
type Record struct {
	Pull
	Base       string `json:"base"`
	BaseCommit string `json:"baseCommit"`
	Head       string `json:"head"`
}

func init() { //nolint:gochecknoinits // As in package proc, any binary can then be its own stand-in.
	if len(os.Args) < 3 || os.Args[1] != Flag {
		return
	}
	if err := run(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, "gh:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// call is one use of the stand-in.
type call struct {
	Record
	flags *pflag.FlagSet
	args  []string
}

func run(path string, args []string) error {
	name := strings.Join(args[:min(len(args), 2)], " ")
	act, known := map[string]func(*call) error{
		"pr create": (*call).create, "pr new": (*call).create, "pr edit": (*call).edit, "pr review": (*call).review,
		"pr comment": (*call).comment, "pr view": (*call).view, "pr diff": (*call).diff, "pr ready": (*call).ready,
	}[name]
	if !known {
		return fmt.Errorf("`gh %s` is refused. This gh is OpenSwarm's stand-in: it has no token and reaches nothing. "+
			"It knows pr create, edit, ready, review, comment, view and diff. "+
			"OpenSwarm opens the pull request once the workflow has passed", name)
	}
	c := &call{flags: pflag.NewFlagSet("gh "+name, pflag.ContinueOnError), args: args[2:]}
	c.flags.StringP("repo", "R", "", "has no effect")
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(before, &c.Record); err != nil {
		return err
	}
	if c.Title == "" && name != "pr create" && name != "pr new" && name != "pr diff" {
		return errors.New("there is no pull request yet; `gh pr create` makes it")
	}
	if err := act(c); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	// An agent may make several calls at once, so a call that only reads must not undo another's write.
	after, err := json.Marshal(c.Record)
	if err != nil || bytes.Equal(after, before) {
		return err
	}
	return atomicfile.Write(path, after)
}

// parseWithBody returns the body, and whether one was given.
func (c *call) parseWithBody() (body string, given bool, err error) {
	c.flags.StringVarP(&body, "body", "b", "", "the text")
	file := c.flags.StringP("body-file", "F", "", "a file with the text, or - for standard input")
	if err := c.flags.Parse(c.args); err != nil {
		return "", false, err
	}
	if *file != "" {
		from := os.Stdin
		if *file != "-" {
			from, err = os.Open(*file)
			if err != nil {
				return "", false, err
			}
		}
		content, readErr := io.ReadAll(io.LimitReader(from, maxBodyBytes+1))
		body, err = string(content), errors.Join(readErr, from.Close())
	}
	if len(body) > maxBodyBytes {
		return "", false, fmt.Errorf("the body is over GitHub's limit of %d KiB; shorten it", maxBodyBytes>>10)
	}
	return body, *file != "" || c.flags.Changed("body"), err
}

// create, when it is repeated, replaces all that it sets: a step may well be done again.
func (c *call) create() error {
	const unrecorded = "is not recorded"
	fill := c.flags.BoolP("fill", "f", false, "leave the title and body to OpenSwarm")
	c.flags.BoolVar(fill, "fill-first", false, "the same")
	c.flags.BoolVar(fill, "fill-verbose", false, "the same")
	c.flags.StringP("base", "B", "", "has no effect")
	c.flags.StringP("head", "H", "", "has no effect")
	c.flags.BoolVarP(&c.Draft, "draft", "d", false, "open it as a draft")
	c.flags.StringSliceVarP(&c.Labels, "label", "l", nil, "its labels")
	c.flags.StringSliceVarP(&c.Reviewers, "reviewer", "r", nil, "people and teams to ask for a review")
	for _, name := range []string{"assignee", "milestone", "project"} {
		c.flags.StringP(name, name[:1], "", unrecorded)
	}
	if err := c.setWords(); err != nil {
		return err
	}
	c.flags.Visit(func(flag *pflag.Flag) {
		if flag.Usage == unrecorded {
			fmt.Fprintf(os.Stderr, "gh: --%s %s by OpenSwarm's stand-in\n", flag.Name, flag.Usage)
		}
	})
	return nil
}

// Filled is the placeholder title of a pull request that is to get its task's title.
const Filled = "(the task's title)"

func (c *call) edit() error {
	addLabels := c.flags.StringSlice("add-label", nil, "labels to add")
	removeLabels := c.flags.StringSlice("remove-label", nil, "labels to remove")
	addReviewers := c.flags.StringSlice("add-reviewer", nil, "people and teams to ask for a review")
	removeReviewers := c.flags.StringSlice("remove-reviewer", nil, "people and teams not to ask after all")
	if err := c.setWords(); err != nil {
		return err
	}
	c.Labels = append(without(c.Labels, *addLabels, *removeLabels), *addLabels...)
	c.Reviewers = append(without(c.Reviewers, *addReviewers, *removeReviewers), *addReviewers...)
	return nil
}

func without(names []string, unwanted ...[]string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(slices.Concat(unwanted...), name) })
}

func (c *call) ready() error {
	c.flags.BoolVar(&c.Draft, "undo", false, "make it a draft")
	return c.flags.Parse(c.args)
}

// setWords parses the flags, and takes the title and the body from them.
func (c *call) setWords() error {
	title := c.flags.StringP("title", "t", "", "the title")
	body, given, err := c.parseWithBody()
	if err != nil {
		return err
	}
	if given {
		c.Body = body
	}
	switch fill, _ := c.flags.GetBool("fill"); { // only create has that flag
	case strings.TrimSpace(*title) != "":
		c.Title = *title
	case c.Title == "" && fill:
		c.Title = Filled
	case c.Title == "":
		return errors.New("give --title and --body, or --fill")
	}
	_, err = fmt.Println(url)
	return err
}

func (c *call) review() error {
	approve := c.flags.BoolP("approve", "a", false, "approve it")
	reject := c.flags.BoolP("request-changes", "r", false, "ask for changes")
	c.flags.BoolP("comment", "c", false, "only comment")
	body, _, err := c.parseWithBody()
	state := "COMMENTED"
	switch {
	case err != nil:
		return err
	case *approve && *reject:
		return errors.New("give only one of --approve and --request-changes")
	case *approve:
		state = "APPROVED"
	case strings.TrimSpace(body) == "":
		return errors.New("give --body")
	case *reject:
		state = "CHANGES_REQUESTED"
	}
	c.Comments = append(c.Comments, Comment{State: state, Body: body})
	_, err = fmt.Println("Recorded for " + url + ". It is the STATUS in your reply that decides what happens next.")
	return err
}

func (c *call) comment() error {
	body, _, err := c.parseWithBody()
	if err != nil {
		return err
	} else if strings.TrimSpace(body) == "" {
		return errors.New("give --body")
	}
	c.Comments = append(c.Comments, Comment{State: "COMMENTED", Body: body})
	_, err = fmt.Println(url)
	return err
}

// diff replaces this process with `git diff`.
func (c *call) diff() error {
	namesOnly := c.flags.Bool("name-only", false, "list the changed files")
	c.flags.Bool("patch", false, "has no effect")
	c.flags.String("color", "", "has no effect")
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	if err := c.flags.Parse(c.args); err != nil {
		return err
	}
	argv := []string{"git", "--no-pager", "diff", c.BaseCommit, "HEAD"}
	if *namesOnly {
		argv = append(argv, "--name-only")
	}
	return syscall.Exec(git, argv, os.Environ()) //nolint:gosec // It runs as the agent, who could run git itself.
}
