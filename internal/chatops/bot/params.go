package bot

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// errUsage makes the reply show how the command is used.
var errUsage = errors.New("bad usage")

// param is an argument of a command.
type param struct {
	name string
	form form
	// value stands for a valueFlag's value in the usage, and hint describes a slash option.
	value, hint string
	isOptional  bool
	set         func(*call, string)
}

// form is how an argument is typed.
type form int

const (
	oneWord        form = iota // or several in quotes
	cronExpression             // bare, or in quotes or backticks
	freeText                   // all that is left, with or without quotes
	valueFlag                  // --name VALUE
	switchFlag                 // --name
)

// switchedOn is the value of a switchFlag that was given.
const switchedOn = "true"

func optional(p param) param {
	p.isOptional = true
	return p
}

func (p param) isFlag() bool     { return p.form == valueFlag || p.form == switchFlag }
func (p param) isRequired() bool { return !p.isOptional && !p.isFlag() }

func (p param) usage() string {
	shown := strings.ToUpper(p.name)
	switch {
	case p.isFlag():
		shown = strings.TrimSpace("--" + p.name + " " + p.value)
	case p.form == freeText:
		shown = `"` + shown + `"`
	}
	if p.isRequired() {
		return shown
	}
	return "[" + shown + "]"
}

// token is a word, or several in quotes.
type token struct {
	// value is the token without its quotes. typed includes the quotes, and the space that follows.
	value, typed string
	quoted       bool
}

// Phones curl quotes by their language, and often the wrong way round.
const (
	doubleQuotes = `"“”„«»`
	singleQuotes = `'‘’‚`
	spaces       = `\s\p{Z}`
)

var (
	tokenSyntax = lazyregexp.New(`(?s)^(?:[` + doubleQuotes + `](.*?)[` + doubleQuotes + `]|[` + singleQuotes +
		`](.*?)[` + singleQuotes + `]|` +
		"`+(.*?)`+|([^" + spaces + `]+))(?:[` + spaces + `]+|$)`)
	// Phones also turn two hyphens into a dash.
	flagSyntax = lazyregexp.New(`^(?:--|[—–]-?)(\pL+)(?:=(.*))?$`)
)

func tokenise(text string) []token {
	var tokens []token
	for {
		match := tokenSyntax().FindStringSubmatch(text)
		if match == nil {
			return tokens
		}
		tokens = append(tokens, token{value: strings.Join(match[1:], ""), typed: match[0], quoted: match[4] == ""})
		text = text[len(match[0]):]
	}
}

func retype(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.typed)
	}
	return strings.TrimSpace(text.String())
}

// parse returns the value of each parameter in what was typed, or "" for one that was left out.
func parse(params []param, typed string) ([]string, error) {
	values := make([]string, len(params))
	tokens, err := takeFlags(params, values, tokenise(typed))
	if err != nil {
		return nil, err
	}
	for i, p := range params {
		if p.isFlag() || len(tokens) == 0 {
			continue
		}
		isLast := i+1 == len(params) || params[i+1].isFlag()
		length, value := 1, tokens[0].value
		switch {
		case p.form == freeText:
			length, value = len(tokens), unquote(retype(tokens))
		case p.form == cronExpression && !tokens[0].quoted:
			length = len(tokens)
			if !isLast {
				length = min(length, cronLength(tokens))
			}
			value = retype(tokens[:length])
		}
		values[i], tokens = value, tokens[length:]
	}
	if len(tokens) > 0 {
		return nil, errUsage
	}
	return values, nil
}

// takeFlags fills in the flags' values, and returns the other tokens.
// If the command has no flags, a token that looks like a flag is plain text.
func takeFlags(params []param, values []string, tokens []token) ([]token, error) {
	if !slices.ContainsFunc(params, param.isFlag) {
		return tokens, nil
	}
	var others []token
	for ; len(tokens) > 0; tokens = tokens[1:] {
		flag := flagSyntax().FindStringSubmatch(tokens[0].value)
		if tokens[0].quoted || (flag == nil && !strings.HasPrefix(tokens[0].value, "--")) {
			others = append(others, tokens[0])
			continue
		}
		at := slices.IndexFunc(params, func(p param) bool {
			return flag != nil && p.isFlag() && strings.EqualFold(p.name, flag[1])
		})
		switch {
		case at < 0:
			return nil, errUsage
		case params[at].form == switchFlag && flag[2] == "":
			values[at] = switchedOn
		case params[at].form == valueFlag && flag[2] != "":
			values[at] = unquote(flag[2])
		case params[at].form == valueFlag && len(tokens) > 1:
			values[at], tokens = tokens[1].value, tokens[1:]
		default:
			return nil, errUsage
		}
	}
	return others, nil
}

// cronLength says how many words a bare cron expression has, by how it begins.
func cronLength(tokens []token) int {
	switch first := strings.ToLower(tokens[0].value); {
	case strings.Contains(first, "=") && len(tokens) > 1: // a time zone
		return 1 + cronLength(tokens[1:])
	case first == "@every":
		return 2
	case strings.HasPrefix(first, "@"):
		return 1
	}
	return 5
}

// tidyCron takes off the backticks that keep a chat from showing asterisks as
// italics, and the capitals that a phone adds to "@daily".
func tidyCron(expression string) string {
	expression = strings.Join(strings.Fields(strings.Trim(unquote(expression), "`")), " ")
	if zone, descriptor, found := strings.Cut(expression, "@"); found {
		return zone + "@" + strings.ToLower(descriptor)
	}
	return expression
}

// unquote removes the quotes around the whole of text. It keeps quotes that only enclose the first and last words.
func unquote(text string) string {
	if tokens := tokenise(text); len(tokens) == 1 && tokens[0].quoted && text[0] != '`' {
		return tokens[0].value
	}
	return text
}

// cutWord splits text after its first word.
func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func firstWord(text string) string {
	word, _ := cutWord(text)
	return word
}
