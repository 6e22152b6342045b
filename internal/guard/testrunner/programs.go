package testrunner

import (
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

func setOf(names string) set {
	all := set{}
	for name := range strings.FieldsSeq(names) {
		all.add(name)
	}
	return all
}

var (
	shells       = setOf("sh bash dash zsh ksh ash")
	interpreters = setOf(`python pypy node nodejs tsx ts-node babel-node zx
		ruby perl php lua luajit Rscript pwsh elixir`)
	// wrappers run the command that follows their own options and one of wrapperVerbs.
	wrappers = setOf(`env command time timeout nice nohup stdbuf sudo xvfb-run cross-env dotenv npx pnpx bunx corepack
		c8 nyc uv uvx poetry pipenv pdm hatch pipx rye conda pixi bundle mise direnv`)
	wrapperVerbs = setOf("run exec")
	// frameworks take their settings from the file after one of configFlags. They run no other file as a script.
	frameworks = setOf(`pytest py.test coverage jest vitest mocha _mocha ava playwright cypress karma jasmine rspec
		phpunit pest tox nox cargo`)
	configFlags = strings.Fields(`-c --config --config-file --configuration --rcfile --cov-config --options --opts
		--nycrc-path --noxfile`)
	// valueFlags are the options of interpreters whose value is a word of its own, and inlineFlags are those with which
	// they run no script.
	valueFlags = setOf(`-r --require --import --loader --experimental-loader --env-file
		-W -X -I -d --source --rcfile`)
	inlineFlags   = setOf("-c -e -p --eval --print --test --check -l")
	outputViewers = setOf("tee cat tail head")
	recipeRunners = setOf("make gmake just task rake npm pnpm yarn bun")

	// versionSuffix matches the end of python3.12.
	versionSuffix = lazyregexp.New(`[\d.]+$`)
	// wrapperOperand matches an assignment, and a number or duration.
	wrapperOperand = lazyregexp.New(`^\w+=`, `^[\d.]+[smhd]?$`)
)

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

func programName(word string) string {
	name := path.Base(word)
	unversioned := versionSuffix().ReplaceAllString(name, "")
	if interpreters[unversioned] {
		return unversioned
	}
	return name
}

// arguments are the words after a program's name.
type arguments []string

// take removes the given options, and returns their values. It knows `-C x`, `-Cx` and `--directory=x`.
func (a *arguments) take(flags ...string) (values []string) {
	var rest arguments
	for words := *a; len(words) > 0; words = words[1:] {
		word := words[0]
		flag, value, isJoined := strings.Cut(word, "=")
		switch {
		case slices.Contains(flags, word) && len(words) > 1:
			values, words = append(values, words[1]), words[1:]
		case isJoined && slices.Contains(flags, flag):
			values = append(values, value)
		case len(word) > 2 && slices.Contains(flags, word[:2]):
			values = append(values, word[2:])
		default:
			rest = append(rest, word)
		}
	}
	*a = rest
	return values
}

// operands returns the words that are neither options nor assignments, up to a `--`.
func (a arguments) operands() (operands []string) {
	for _, word := range a {
		if word == "--" && len(operands) > 0 {
			break
		}
		if !isFlag(word) && !strings.Contains(word, "=") {
			operands = append(operands, word)
		}
	}
	return operands
}

// within returns a shell in the folder that the given options of a program name, and removes those options.
func (s *shell) within(args *arguments, flags ...string) *shell {
	inner := s.subshell(s.from)
	for _, folder := range args.take(flags...) {
		inner.changeFolder(folder)
	}
	return inner
}

// run follows one command, given as its expanded words.
func (s *shell) run(words []string) {
	if len(words) == 0 {
		return
	}
	program, args := programName(words[0]), arguments(words[1:])
	if strings.Contains(words[0], "/") {
		s.execute(execution{file: s.locate(words[0]), arguments: args})
	}
	switch {
	case shells[program]:
		s.runShell(args)
	case interpreters[program]:
		s.runInterpreter(program, args)
	case wrappers[program]:
		s.runWrapper(args)
	case frameworks[program]:
		s.runFramework(program, args)
	default:
		s.runBuiltin(program, args)
		s.runRecipeRunner(program, args)
	}
}

func (s *shell) runBuiltin(program string, args arguments) {
	if program == "popd" {
		s.changeFolder("-")
	}
	if len(args) == 0 {
		return
	}
	switch program {
	case "cd", "pushd":
		s.changeFolder(args[len(args)-1])
	case ".", "source":
		s.execute(execution{file: s.locate(args[0]), how: sourced, byShell: true})
	case "eval":
		s.runText(strings.Join(args, " "))
	case "exec":
		// What a script hands over to decides its result.
		s.subshell(min(s.from, fromRecipe)).run(args)
	}
}

func (s *shell) runRecipeRunner(program string, args arguments) {
	switch program {
	case "make", "gmake":
		s.runMake(args)
	case "npm", "pnpm", "yarn", "bun":
		s.runPackageManager(program, args)
	case "npm-run-all", "run-s", "run-p":
		s.runPackageScripts(args.operands()...)
	case "concurrently":
		s.runConcurrently(args)
	case "turbo", "lerna", "nx":
		s.runInWorkspaces(append(args.take("-t", "--target", "--targets"), args.operands()...))
	case "just":
		s.runJust(args)
	case "task", "go-task":
		s.runTask(args)
	case "rake":
		s.chain.addScript(s.findUpwards("rakefile", "Rakefile", "rakefile.rb", "Rakefile.rb"), configuration)
	}
}

// findUpwards returns the nearest file of one of the names, in the working folder or above it, or "".
func (s *shell) findUpwards(names ...string) string {
	folder := s.locate(".")
	if folder == "" {
		return ""
	}
	return s.chain.find(slices.Collect(upwards(folder)), names)
}

func (s *shell) runShell(args arguments) {
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		if !isFlag(word) {
			s.execute(execution{file: s.locate(word), byShell: true, arguments: args[1:]})
			return
		}
		switch {
		case strings.HasPrefix(word, "--") || len(args) == 1:
		case strings.Contains(word, "n"):
			return // it only checks the syntax
		case strings.Contains(word, "c"):
			s.subshell(s.from).runText(args[1])
			return
		case strings.HasSuffix(word, "o"):
			args = args[1:]
		}
	}
}

func (s *shell) runInterpreter(program string, args arguments) {
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		switch {
		case inlineFlags[word]:
			return
		case word == "-m" && len(args) > 1:
			s.runModule(args[1], args[2:])
			return
		case word == "--run":
			s.runPackageScripts(args.operands()...)
			return
		case valueFlags[word] && len(args) > 1 && (program != "python" || (word != "-I" && word != "-d")):
			args = args[1:]
		case !isFlag(word):
			s.execute(execution{file: s.locate(word), arguments: args[1:]})
			s.runFramework(stem(word), args[1:])
			return
		}
	}
}

// runModule follows `python -m`, which looks in the working folder before it looks among what is installed.
func (s *shell) runModule(module string, args arguments) {
	name := strings.ReplaceAll(module, ".", "/")
	for _, file := range []string{s.locate(name + ".py"), s.locate(name + "/__main__.py")} {
		s.subshell(fromTest).execute(execution{file: file})
		if (frameworks[module] || module == "unittest") && !s.chain.isGuessing && !s.chain.tree.Has(file) {
			s.chain.absent.add(file)
		}
	}
	s.run(append([]string{module}, args...))
}

// runWrapper finds the wrapped command without knowing which of the wrapper's options take a value.
func (s *shell) runWrapper(args arguments) {
	for i, word := range args {
		mayBeValue := i > 0 && isFlag(args[i-1]) && args[i-1] != "--" && !strings.Contains(args[i-1], "=")
		switch {
		case isFlag(word), wrapperVerbs[word], wrapperOperand().MatchString(word):
		case mayBeValue && !s.isProgram(word):
		case path.Ext(word) == ".py":
			s.runInterpreter("python", args[i:])
			return
		default:
			s.run(args[i:])
			return
		}
	}
}

func (s *shell) isProgram(word string) bool {
	name := programName(word)
	if shells[name] || interpreters[name] || wrappers[name] || frameworks[name] || recipeRunners[name] {
		return true
	}
	return strings.Contains(word, "/") && strings.HasPrefix(s.chain.tree.Text(s.locate(word)), "#!")
}

func (s *shell) runFramework(program string, args arguments) {
	if !frameworks[program] {
		return
	}
	for _, value := range args.take(configFlags...) {
		file := s.locate(value)
		if s.chain.tree.Has(file) {
			s.chain.addScript(file, configuration)
		}
	}
	switch {
	case program == "coverage" && len(args) > 0 && args[0] == "run":
		s.runInterpreter("python", args[1:])
	case program == "tox":
		s.runTox()
	}
}

// runTox follows the commands of every environment in tox.ini.
func (s *shell) runTox() {
	file := s.findUpwards("tox.ini")
	if file == "" || !s.chain.addScript(file, configuration) {
		return
	}
	for _, entry := range splitINI(s.chain.tree.Text(file)) {
		if strings.HasPrefix(entry.name, "commands") {
			_, commands, _ := strings.Cut(entry.text, "=")
			commands = strings.NewReplacer("{toxinidir}", ".", "{envpython}", "python").Replace(commands)
			s.chain.newShell(path.Dir(file), fromRecipe).runText(commands)
		}
	}
}
