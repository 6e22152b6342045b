package codehost

import "time"

// Commit is a commit of a pull request.
type Commit struct {
	SHA string
	// Author is the login of the account that has the author's address. It is empty if there is none.
	Author string
	// Bot says that an app or a workflow wrote the commit, by its account or by its name in git.
	Bot         bool
	IsMerge     bool
	CommittedAt time.Time
}

// ListedCommit is a commit of a pull request without its account, in the form that GitHub's API has set for others.
type ListedCommit struct {
	SHA string `json:"sha"`
	Git struct {
		Author    Author `json:"author"`
		Committer struct {
			Date time.Time `json:"date"`
		} `json:"committer"`
	} `json:"commit"`
	Parents []struct {
		SHA string `json:"sha"`
	} `json:"parents"`
}

// By returns the commit with the login of its author, which may be empty.
func (c ListedCommit) By(login string) Commit {
	return Commit{
		SHA: c.SHA, Author: login, Bot: c.Git.Author.IsBot() || Author{Name: login}.IsBot(),
		IsMerge: len(c.Parents) > 1, CommittedAt: c.Git.Committer.Date,
	}
}
