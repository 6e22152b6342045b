package parse

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path"
	"strconv"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/registry/source"
)

var goDeprecation = lazyregexp.New(`(?m)^Deprecated:`)

func parseGo(text []byte) source.Facts {
	reader := goReader{positions: token.NewFileSet(), declares: map[string]bool{}}
	file, err := goparser.ParseFile(reader.positions, "", text, goparser.ParseComments|goparser.AllErrors)
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			reader.function(declaration)
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				reader.spec(declaration, spec)
			}
		}
	}
	facts := source.Facts{
		Outline: source.Outline{Status: source.Parsed, Symbols: source.Pack(reader.symbols)},
		Links: source.Links{
			Package: file.Name.Name, Imports: reader.imports, Declares: source.NamesOf(reader.declares),
			Uses: goUses(file, reader.imports),
		},
	}
	if ast.IsGenerated(file) {
		facts.Outline.Status = source.Generated
	} else if err != nil {
		facts.Outline.Status = source.Faulty
	}
	return facts
}

type goReader struct {
	positions *token.FileSet
	symbols   []source.Symbol
	imports   []source.Import
	declares  map[string]bool
}

func (r *goReader) add(symbol source.Symbol, node ast.Node, docs ...*ast.CommentGroup) {
	if symbol.Name == "_" {
		return
	}
	first, last := r.positions.PositionFor(node.Pos(), false).Line, r.positions.PositionFor(node.End(), false).Line
	symbol.Line, symbol.Lines = first, max(last-first, 0)+1
	for _, doc := range docs {
		symbol.Deprecated = symbol.Deprecated || goDeprecation().MatchString(doc.Text())
	}
	r.symbols = append(r.symbols, symbol)
	if symbol.Kind == source.Method {
		r.declares["."+symbol.Name] = true
	} else {
		r.declares[symbol.Name] = true
	}
}

func (r *goReader) function(function *ast.FuncDecl) {
	symbol := source.Symbol{Name: function.Name.Name, Kind: source.Function, Complexity: 1}
	if function.Recv != nil && len(function.Recv.List) > 0 {
		symbol.Kind = source.Method
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				symbol.Owner = name.Name
				break
			}
		}
	}
	for node := range ast.Preorder(function) {
		if isGoBranch(node) {
			symbol.Complexity++
		}
	}
	r.add(symbol, function, function.Doc)
}

func isGoBranch(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt:
		return true
	case *ast.CaseClause:
		return node.List != nil
	case *ast.CommClause:
		return node.Comm != nil
	case *ast.BinaryExpr:
		return node.Op == token.LAND || node.Op == token.LOR
	}
	return false
}

func (r *goReader) spec(group *ast.GenDecl, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		if name, err := strconv.Unquote(spec.Path.Value); err == nil {
			r.imports = append(r.imports, source.Import{Path: name})
		}
	case *ast.TypeSpec:
		kind := source.Type
		if _, ok := spec.Type.(*ast.InterfaceType); ok {
			kind = source.Interface
		}
		r.add(source.Symbol{Name: spec.Name.Name, Kind: kind}, spec, group.Doc, spec.Doc)
	case *ast.ValueSpec:
		kind := source.Variable
		if group.Tok == token.CONST {
			kind = source.Constant
		}
		for _, name := range spec.Names {
			r.add(source.Symbol{Name: name.Name, Kind: kind}, spec, group.Doc, spec.Doc, spec.Comment)
		}
	}
}

// goUses returns the names that a file uses without declaring them, and the methods that it may call.
func goUses(file *ast.File, imports []source.Import) source.Names {
	uses, packages := map[string]bool{}, map[string]bool{}
	for _, imported := range imports {
		packages[path.Base(imported.Path)] = true
	}
	var declared *ast.Ident
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if name, ok := node.X.(*ast.Ident); !ok || name.Obj != nil || !packages[name.Name] {
				uses["."+node.Sel.Name] = true
				ast.Inspect(node.X, visit)
			}
			return false
		case *ast.FuncDecl:
			declared = node.Name
		case *ast.Ident:
			if node.Obj == nil && node != declared { // the parser resolves all that is local to the file
				uses[node.Name] = true
			}
		}
		return true
	}
	for _, declaration := range file.Decls {
		ast.Inspect(declaration, visit)
	}
	return source.NamesOf(uses)
}
