package tracker

import (
	"crypto/sha256"
	"fmt"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Where outsiders can write, the label is how a member endorses an issue. An endorsement covers
// the text as it stood when OpenSwarm first saw the label, since the author can edit it afterwards.

func digestOf(issue Issue) string {
	covered := fmt.Appendf(nil, "%q %q", issue.Title, issue.Body)
	for _, upload := range issue.Uploads {
		covered = fmt.Appendf(covered, " %q", upload.URL)
	}
	return fmt.Sprintf("%x", sha256.Sum256(covered))
}

// noteEndorsement records the text that a new endorsement covers.
func noteEndorsement(memory *store.IssueMemory, issue Issue) {
	endorsement := issue.Endorsement
	if endorsement != nil && endorsement.ID != "" && endorsement.ID != memory.Endorsement {
		memory.Endorsement, memory.EndorsedDigest = endorsement.ID, digestOf(issue)
	}
}

// objectionTo returns why an issue's label does not count, or the zero reason.
func objectionTo(issue Issue, memory store.IssueMemory, label string) task.Reason {
	const again = " To have it done, someone with write access must remove the label and add it again."
	var text string
	switch endorsement := issue.Endorsement; {
	case endorsement == nil:
		return task.Reason{}
	case endorsement.ID == "":
		text = "Its label " + label + " was not added by someone with write access."
	case endorsement.OutsiderCanEdit && digestOf(issue) != memory.EndorsedDigest:
		text = "Its text has changed since it got the label " + label + ", and its author has no write access."
	default:
		return task.Reason{}
	}
	return task.Reason{Code: task.ReasonMissingLabel, Text: text + again}
}
