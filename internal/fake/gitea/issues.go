package fakegitea

import (
	"bytes"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
)

// Issue is how an issue or a pull request stands.
type Issue struct {
	// State is "open" or "closed".
	State string
	// Labels are sorted. Comments are bodies, oldest first.
	Labels, Comments []string
}

type label struct {
	ID   int
	Name string
}

// AddIssue opens an issue, and returns its number.
func (r Repository) AddIssue(login, title, body string) int {
	r.tb.Helper()
	var issue struct{ Number int }
	r.Request(login, http.MethodPost, "/repos/"+r.Name+"/issues", Fields{"title": title, "body": body}, &issue)
	return issue.Number
}

// Issue returns an issue, or the conversation of a pull request.
func (r Repository) Issue(number int) Issue {
	r.tb.Helper()
	found := get[struct {
		State  string
		Labels []label
	}](r, "/issues/%d", number)
	issue := Issue{State: found.State}
	for _, label := range found.Labels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	slices.Sort(issue.Labels)
	for _, comment := range get[[]struct{ Body string }](r, "/issues/%d/comments", number) {
		issue.Comments = append(issue.Comments, comment.Body)
	}
	return issue
}

// Edit changes the given fields of an issue or a pull request, such as "body" or "state".
func (r Repository) Edit(login string, number int, fields Fields) {
	r.tb.Helper()
	r.Do(login, http.MethodPatch, fmt.Sprintf("/issues/%d", number), fields)
}

// Comment comments on an issue, or in the conversation of a pull request.
func (r Repository) Comment(login string, number int, body string) {
	r.tb.Helper()
	r.Do(login, http.MethodPost, fmt.Sprintf("/issues/%d/comments", number), Fields{"body": body})
}

// Upload attaches a file to an issue.
func (r Repository) Upload(login string, number int, name string, content []byte) {
	r.tb.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("attachment", name)
	r.check(err)
	_, err = file.Write(content)
	r.check(errors.Join(err, form.Close()))
	address := fmt.Sprintf("%s/api/v1/repos/%s/issues/%d/assets", r.URL, r.Name, number)
	request, err := http.NewRequestWithContext(r.tb.Context(), http.MethodPost, address, &body)
	r.check(err)
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Header.Set("Authorization", "token "+r.adminToken)
	request.Header.Set("Sudo", login)
	response, err := http.DefaultClient.Do(request)
	r.check(err)
	r.check(response.Body.Close())
	if response.StatusCode != http.StatusCreated {
		r.tb.Fatalf("upload %s: %s", name, response.Status)
	}
}

// Label puts a label on an issue, and creates the label if need be.
func (r Repository) Label(login string, number int, name string) {
	r.tb.Helper()
	r.Do(login, http.MethodPost, fmt.Sprintf("/issues/%d/labels", number), Fields{"labels": []int{r.LabelID(name)}})
}

// Unlabel takes a label off an issue.
func (r Repository) Unlabel(login string, number int, name string) {
	r.tb.Helper()
	r.Do(login, http.MethodDelete, fmt.Sprintf("/issues/%d/labels/%d", number, r.LabelID(name)), nil)
}

// LabelID returns the id of a label, which it creates if need be.
func (r Repository) LabelID(name string) int {
	r.tb.Helper()
	for _, label := range get[[]label](r, "/labels") {
		if label.Name == name {
			return label.ID
		}
	}
	var created label
	r.Request("", http.MethodPost, "/repos/"+r.Name+"/labels", Fields{"name": name, "color": "#336699"}, &created)
	return created.ID
}

// Block has one issue depend on another.
func (r Repository) Block(blocker, blocked int) {
	r.tb.Helper()
	r.Do(r.Writer, http.MethodPost, fmt.Sprintf("/issues/%d/dependencies", blocked),
		Fields{"owner": r.Organisation, "repo": "app", "index": blocker})
}
