package fakegithub

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const logSignature = "signed-for-a-minute"

// SetLogPadding puts at least size bytes of harmless lines before the output in
// every job's log. They are made as they are sent, so they cost no memory.
func (repo *Repository) SetLogPadding(size int64) { repo.act(func() { repo.ci.logPadding = size }) }

func (repo *Repository) redirectToLog(w http.ResponseWriter, r *http.Request) {
	j := repo.findJob(pathNumber(r, "id"))
	if j == nil || j.Conclusion == "" {
		notFound(w)
		return
	}
	query := url.Values{"repository": {repo.fullName}, "job": {strconv.FormatInt(j.id, 10)}, "sig": {logSignature}}
	http.Redirect(w, r, repo.server.logURL+"/?"+query.Encode(), http.StatusFound)
}

// serveLog is the storage that holds logs. It is not GitHub, and must never see a token.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" || r.FormValue("sig") != logSignature {
		http.Error(w, "Server failed to authenticate the request.", http.StatusForbidden)
		return
	}
	var j *job
	var padding int64
	id, _ := strconv.ParseInt(r.FormValue("job"), 10, 64) // zero names no job
	s.update(func() {
		if repo := s.repositories[r.FormValue("repository")]; repo != nil {
			j, padding = repo.findJob(id), repo.ci.logPadding
		}
	})
	if j == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	j.writeLog(w, padding)
}

// writeLog needs no lock, since a job that has ended does not change.
func (j *job) writeLog(to io.Writer, padding int64) {
	w := bufio.NewWriter(to)
	defer w.Flush() // the client may have read enough
	stamp := j.started.UTC().Format("2006-01-02T15:04:05.0000000Z ")
	write := func(text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(w, stamp+strings.TrimSuffix(line, "\n"))
		}
	}
	script := strings.Split(strings.TrimSpace(cmp.Or(j.run.script, "make test")), "\n")

	fmt.Fprint(w, "\uFEFF")
	write("Current runner version: '2.320.0'\n##[group]Run actions/checkout@v4\nwith:\n  token: ***\n##[endgroup]\nHEAD is now at " + j.run.sha)
	write("##[group]Run " + script[0])
	for _, line := range script {
		write("\x1b[36;1m" + line + "\x1b[0m")
	}
	write("shell: /usr/bin/sh -e {0}\n##[endgroup]")
	filler := stamp + "Downloading the next of the project's dependencies, and verifying its checksum\n"
	for ; padding > 0; padding -= int64(len(filler)) {
		if _, err := w.WriteString(filler); err != nil {
			return
		}
	}
	write(j.Output)
	if j.Conclusion == "failure" {
		write(fmt.Sprintf("##[error]Process completed with exit code %d.", j.exitCode))
	}
	write("Post job cleanup.\n[command]/usr/bin/git version\nCleaning up orphan processes")
}
