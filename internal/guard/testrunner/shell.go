package testrunner

import (
	"io"
	"maps"
	"path"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// root stands for the folder of the checkout, so that scripts can work with absolute paths.
	root = "/checkout-root"
	// unknown stands for the output of a command. As a path, it is outside the checkout.
	unknown = "/unknown"
	// maxScriptBytes and maxValueBytes bound the work on a script. No script that a person wrote comes near them.
	maxScriptBytes = 256 << 10
	maxValueBytes  = 16 << 10
)

func absolute(file string) string { return path.Join(root, file) }

// shell reads commands in order, as if every branch were taken. It runs nothing.
type shell struct {
	chain *chain
	from  caller
	// variables has the working folder as PWD.
	variables map[string]string
}

func (c *chain) newShell(folder string, from caller) *shell {
	return &shell{chain: c, from: from, variables: map[string]string{"PWD": absolute(folder), "HOME": unknown}}
}

func (s *shell) subshell(from caller) *shell {
	return &shell{chain: s.chain, from: from, variables: maps.Clone(s.variables)}
}

func (s *shell) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.variables["PWD"], name)
}

// locate returns the path in the tree that a word names, or "" if it is outside.
func (s *shell) locate(word string) string {
	inside, isInside := strings.CutPrefix(s.absolute(word)+"/", root+"/")
	if !isInside {
		return ""
	}
	return path.Clean(inside)
}

func (s *shell) changeFolder(name string) {
	if name == "-" {
		name = s.variables["OLDPWD"]
	}
	s.variables["OLDPWD"], s.variables["PWD"] = s.variables["PWD"], s.absolute(name)
}

// parseShell returns the statements before the first syntax error, which a shell would run too.
func parseShell(text string) (statements []*syntax.Stmt) {
	if len(text) > maxScriptBytes {
		return nil
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err == nil {
			statements = append(statements, statement)
		}
	}
	return statements
}

func (s *shell) runText(text string) {
	s.chain.textsRead++
	if s.chain.textsRead <= maxTexts {
		s.runAll(parseShell(text))
	}
}

func (s *shell) runAll(statements []*syntax.Stmt) {
	for _, statement := range statements {
		syntax.Walk(statement, s.visit)
	}
}

// visit handles a node, and reports whether its children are still to be visited.
func (s *shell) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		if node.Cmd == nil || !isExamined(node) {
			return true
		}
		syntax.Walk(node.Cmd, s.subshell(fromTest).visit)
	case *syntax.BinaryCmd:
		if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
			return true
		}
		s.runPipe(node)
	case *syntax.Subshell:
		s.subshell(s.from).runAll(node.Stmts)
	case *syntax.FuncDecl:
		syntax.Walk(node.Body, s.subshell(s.from).visit)
	case *syntax.CmdSubst:
		s.subshell(fromTest).runAll(node.Stmts)
	case *syntax.ProcSubst:
		s.subshell(fromTest).runAll(node.Stmts)
	case *syntax.Assign:
		s.assign(node)
	case *syntax.CallExpr:
		s.runCall(node)
	default:
		return true
	}
	return false
}

// isExamined reports whether a statement is fed input, is expected to fail, or has its output saved for a comparison.
func isExamined(statement *syntax.Stmt) bool {
	for _, redirect := range statement.Redirs {
		target := redirect.Word.Lit()
		isDiscarded := strings.HasPrefix(target, "/dev/") || strings.HasSuffix(target, ".log")
		isSaved := redirect.Op == syntax.RdrOut && (redirect.N == nil || redirect.N.Value == "1")
		isFed := redirect.Op == syntax.RdrIn || redirect.Op == syntax.Hdoc || redirect.Op == syntax.WordHdoc
		if (isSaved || isFed) && !isDiscarded {
			return true
		}
	}
	return statement.Negated
}

// runPipe takes both sides for code under test, unless the pipe only shows or logs the output.
func (s *shell) runPipe(pipe *syntax.BinaryCmd) {
	from := fromTest
	call, isCall := pipe.Y.Cmd.(*syntax.CallExpr)
	if isCall && len(call.Args) > 0 && outputViewers[call.Args[0].Lit()] {
		from = s.from
	}
	syntax.Walk(pipe.X, s.subshell(from).visit)
	syntax.Walk(pipe.Y, s.subshell(fromTest).visit)
}

func (s *shell) assign(assignment *syntax.Assign) {
	if assignment.Name == nil || assignment.Value == nil {
		return
	}
	value, err := expand.Literal(s.expansion(), assignment.Value)
	if err != nil || len(value) > maxValueBytes {
		value = unknown
	}
	s.variables[assignment.Name.Value] = value
}

func (s *shell) runCall(call *syntax.CallExpr) {
	words := s.expandWords(call.Args)
	for _, assignment := range call.Assigns {
		s.assign(assignment)
	}
	s.run(words)
}

func (s *shell) expandWords(words []*syntax.Word) (expanded []string) {
	for _, word := range words {
		fields, err := expand.Fields(s.expansion(), word)
		if err != nil {
			fields = []string{unknown}
		}
		expanded = append(expanded, fields...)
	}
	return expanded
}

// expansion has no way to read a folder, so it leaves patterns as they are.
func (s *shell) expansion() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string { return s.variables[name] }),
		CmdSubst: func(output io.Writer, substitution *syntax.CmdSubst) error {
			_, err := io.WriteString(output, s.subshell(fromTest).outputOf(substitution.Stmts))
			return err
		},
		ProcSubst: func(substitution *syntax.ProcSubst) (string, error) {
			s.subshell(fromTest).runAll(substitution.Stmts)
			return unknown, nil
		},
	}
}

// outputOf follows statements, and returns their output if they are one of the idioms by which a script finds its
// own folder, such as `cd "$(dirname "$0")" && pwd`.
func (s *shell) outputOf(statements []*syntax.Stmt) string {
	output := unknown
	for _, statement := range statements {
		switch command := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			output = s.outputOf([]*syntax.Stmt{command.X, command.Y})
		case *syntax.CallExpr:
			words := s.expandWords(command.Args)
			s.run(words)
			output = s.printedPath(words)
		default:
			syntax.Walk(statement, s.visit)
		}
	}
	return output
}

func (s *shell) printedPath(words []string) string {
	if len(words) == 0 {
		return unknown
	}
	last := words[len(words)-1]
	switch {
	case words[0] == "pwd":
		return s.variables["PWD"]
	case words[0] == "dirname":
		return path.Dir(last)
	case words[0] == "realpath", words[0] == "readlink":
		return s.absolute(last)
	case last == "--show-toplevel":
		return root
	}
	return unknown
}
