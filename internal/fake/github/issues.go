package fakegithub

import "net/http"

// issueText is what GitHub sends of an issue, or of a pull request at an issue's address.
type issueText struct {
	Title string    `json:"title"`
	Body  string    `json:"body"`
	Pull  *struct{} `json:"pull_request,omitempty"`
}

// SetIssue files an issue under a number that no pull request is to have.
func (repo *Repository) SetIssue(number int, title, body string) {
	repo.server.update(func() {
		if repo.issues == nil {
			repo.issues = map[int]issueText{}
		}
		repo.issues[number] = issueText{Title: title, Body: body}
	})
}

func (repo *Repository) getIssue(w http.ResponseWriter, r *http.Request) {
	number := pathNumber(r, "number")
	issue, exists := repo.issues[int(number)]
	if p := repo.find(number); p != nil {
		issue, exists = issueText{Title: p.Title, Body: p.Body, Pull: &struct{}{}}, true
	}
	if !exists {
		notFound(w)
		return
	}
	reply(w, http.StatusOK, issue)
}
