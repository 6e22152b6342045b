package fakegithub

import (
	"cmp"
	"net/http"
	"strings"
)

const (
	noReplyDomain    = "@users.noreply.github.com"
	maxListedCommits = 250
)

type commitBody struct {
	SHA string `json:"sha"`
	Git struct {
		Author    nested[string] `json:"author"`
		Committer nested[string] `json:"committer"`
	} `json:"commit"`
	Account *userBody        `json:"author"`
	Parents []nested[string] `json:"parents"`
}

// accountOf returns the account that has an address, or nil. The person who pushes by default owns the token.
func accountOf(address string) *userBody {
	if address == personAddress {
		return new(user(TokenUser))
	}
	if login, found := strings.CutSuffix(address, noReplyDomain); found {
		return new(user(login))
	}
	return nil
}

func (p *pull) listCommits(w http.ResponseWriter, r *http.Request) {
	span := cmp.Or(p.forkedFrom, p.repo.heads[p.Base], p.repo.heads[p.repo.defaultBranch]) + ".." + p.HeadSHA
	var commits []commitBody
	for line := range strings.Lines(p.repo.git("log", "--reverse", "--topo-order", "--format=%H%x09%an%x09%ae%x09%P%x09%cI", span)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		commit := commitBody{SHA: fields[0], Account: accountOf(fields[2])}
		commit.Git.Author = nested[string]{"name": fields[1], "email": fields[2]}
		commit.Git.Committer = nested[string]{"date": fields[4]}
		for parent := range strings.FieldsSeq(fields[3]) {
			commit.Parents = append(commit.Parents, nested[string]{"sha": parent})
		}
		commits = append(commits, commit)
	}
	reply(w, http.StatusOK, paged(w, r, commits[:min(len(commits), maxListedCommits)]))
}

// Revert undoes a merged pull request on its base, with the message that git gives, and returns the commit.
// Nothing else may have landed since the merge.
func (repo *Repository) Revert(number int) (sha string) {
	repo.actOn(number, func(p *pull) {
		message := "Revert \"" + p.Title + "\"\n\nThis reverts commit " + p.MergeCommit + "."
		sha = repo.commit(p.Base, p.forkedFrom+"^{tree}", message, "-p", p.MergeCommit)
	})
	return sha
}
