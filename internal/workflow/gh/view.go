package gh

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

func (c *call) view() error {
	wanted := c.flags.StringSlice("json", nil, "print these fields as JSON")
	query := c.flags.StringP("jq", "q", "", "print one of them, such as .url")
	c.flags.BoolP("comments", "c", false, "has no effect: they are always shown")
	if err := c.flags.Parse(c.args); err != nil {
		return err
	}
	if len(*wanted) > 0 {
		return c.viewFields(*wanted, *query)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "title:\t%s\nstate:\tOPEN\nnumber:\t1\nurl:\t%s\nbase:\t%s\nhead:\t%s\n--\n%s\n",
		c.Title, url, c.Base, c.Head, c.Body)
	for _, comment := range c.Comments {
		fmt.Fprintf(&text, "--\nstatus:\t%s\n%s\n", comment.State, comment.Body)
	}
	_, err := fmt.Print(text.String())
	return err
}

func encoded[Value string | int | bool | []Comment](value Value) json.RawMessage {
	raw, _ := json.Marshal(value) // each of these types can be marshalled
	return raw
}

func (c *call) viewFields(wanted []string, query string) error {
	comments := encoded(append([]Comment{}, c.Comments...))
	known := map[string]json.RawMessage{
		"title": encoded(c.Title), "body": encoded(c.Body), "url": encoded(url), "number": encoded(1),
		"state":   encoded("OPEN"),
		"isDraft": encoded(c.Draft), "baseRefName": encoded(c.Base), "headRefName": encoded(c.Head), "comments": comments,
		"reviews": comments,
	}
	shown := map[string]json.RawMessage{}
	for _, name := range wanted {
		shown[name] = known[name]
		if shown[name] == nil {
			return fmt.Errorf("OpenSwarm's stand-in has no field %q, only %s; `gh pr diff` shows the change",
				name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	if query == "" {
		return json.NewEncoder(os.Stdout).Encode(shown)
	}
	value, ok := shown[strings.TrimPrefix(query, ".")]
	if !ok {
		return fmt.Errorf("OpenSwarm's stand-in takes only one of the --json fields for --jq, such as .%s", wanted[0])
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // what is no string is printed as JSON
	_, err := fmt.Println(text)
	return err
}
