package convention

import "github.com/openswarm/openswarm/internal/lazyregexp"

// grantingLabel matches the labels by which people commonly give a pull request a privilege, or command OpenSwarm.
var grantingLabel = lazyregexp.New(
	`(?i)merge|approv|lgtm|ship.?it|safe|ok.to|trust|deploy|bypass|override|(skip|no).?(ci|tests?|review)\b|^swarm[:/]`)

// holdingLabel matches the labels by which people commonly hold a pull request back.
var holdingLabel = lazyregexp.New(`(?i)\b(hold|blocked|wip)\b|needs.?review`)

// MayBeSetByAgent reports whether an agent may add or remove a label. Bots merge and deploy on the word of some
// labels, and hold back on the word of others, so a misled agent must not touch those.
func MayBeSetByAgent(label string) bool {
	return !grantingLabel().MatchString(label) && !holdingLabel().MatchString(label) && !HoldsBack(label)
}

// forbiddingLabel matches the labels by which people commonly say that a pull request must not be merged yet.
var forbiddingLabel = lazyregexp.New(`(?i)\b(hold|blocked|wip|dnm)\b|\b(not|no|don.?t).?(auto.?)?merge|^swarm[:/]skip$`)

// HoldsBack reports whether a label keeps OpenSwarm from merging a pull request.
func HoldsBack(label string) bool { return forbiddingLabel().MatchString(label) }
