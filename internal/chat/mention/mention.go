// Package mention finds whom a message addresses, and what it asks of each.
package mention

import (
	"slices"
	"strings"
	"unicode"
)

// Mention is what one agent is asked.
type Mention struct {
	Name, Task string
}

// passage is a part of a message that opens with the agents it is for, and runs
// until the next such opening. Only a message's first passage can be for nobody.
type passage struct {
	// start is where the passage begins, and task where its opening ends.
	start, task, end int
	addressees       []handle
	// named are the agents that come up in the task.
	named []handle
}

// Parse returns one mention for each of names that text asks something of, in the
// order in which they first appear.
//
// Names that begin a line or a sentence share the text that follows, up to the next
// names that do. An agent that is only named inside a sentence gets the whole passage.
func Parse(text string, names []string) []Mention {
	handles := findHandles(text, names)
	addressed, named := map[string][]string{}, map[string][]string{}
	for _, p := range split(text, handles) {
		if task := trimTask(text[p.task:p.end]); hasWords(task) {
			for _, name := range namesOf(p.addressees) {
				addressed[name] = append(addressed[name], task)
			}
		}
		// "Thanks, @coder." asks for nothing.
		asked := slices.DeleteFunc(p.named, func(h handle) bool {
			return strings.TrimLeft(text[h.end:p.end], ".!*_) \t\r\n") == ""
		})
		for _, name := range namesOf(asked) {
			named[name] = append(named[name], trimTask(text[p.start:p.end]))
		}
	}
	var mentions []Mention
	for _, name := range namesOf(handles) {
		tasks := addressed[name]
		if len(tasks) == 0 {
			tasks = named[name]
		}
		if len(tasks) > 0 {
			mentions = append(mentions, Mention{Name: name, Task: strings.Join(tasks, "\n\n")})
		}
	}
	return mentions
}

// Opening returns the names with which text begins.
func Opening(text string, names []string) []string {
	handles := findHandles(text, names)
	if len(handles) == 0 || strings.TrimSpace(text[:handles[0].start]) != "" {
		return nil
	}
	return namesOf(split(text, handles)[1].addressees)
}

func split(text string, handles []handle) []passage {
	passages := []passage{{end: len(text)}}
	for _, h := range handles {
		current := &passages[len(passages)-1]
		if len(current.addressees) > 0 && len(current.named) == 0 && joinsNames(text[current.task:h.start]) {
			current.addressees, current.task = append(current.addressees, h), h.end
		} else if start, opens := opensSentence(text, current.task, h.start); opens {
			current.end = start
			passages = append(passages, passage{start: start, task: h.end, end: len(text), addressees: []handle{h}})
		} else {
			current.named = append(current.named, h)
		}
	}
	return passages
}

func joinsNames(between string) bool {
	between = strings.TrimFunc(between, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",&+/*_、", r)
	})
	return between == "" || between == "and"
}

// opensSentence reports whether only a list's marker or emphasis stands between a
// sentence's start and the offset at, and where that start is. It looks no further back than from.
func opensSentence(text string, from, at int) (start int, opens bool) {
	before := text[from:at]
	line := strings.TrimRight(before, " \t*_-+>#•0123456789.)")
	if strings.HasSuffix(line, "\n") || (line == "" && from == 0) {
		return from + len(line), true
	}
	sentence := strings.TrimRight(before, " \t*_")
	ends := func(mark rune) bool { return strings.HasSuffix(sentence, string(mark)) }
	return from + len(sentence), slices.ContainsFunc([]rune(".!?。！？"), ends)
}

// trimTask drops the punctuation that follows a name, as in "**@coder**: go".
func trimTask(task string) string {
	task = strings.TrimSpace(strings.TrimLeft(task, "*_:,："))
	for _, dash := range []string{"— ", "– "} {
		task = strings.TrimPrefix(task, dash)
	}
	return strings.TrimSpace(task)
}

func hasWords(task string) bool {
	return strings.ContainsFunc(task, func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(".!*_-", r)
	})
}

func namesOf(handles []handle) []string {
	var names []string
	for _, h := range handles {
		if !slices.Contains(names, h.name) {
			names = append(names, h.name)
		}
	}
	return names
}
