// Package timezone finds a time zone by its name as people type it.
package timezone

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // zones must work on machines without a zone database
)

var word = regexp.MustCompile(`[A-Za-z]+`)

// irregular has the words of zones' names that do not simply begin with a capital.
var irregular = strings.Fields("UTC UCT GMT US NZ CHAT CET EET MET WET EST MST HST EDT CST CDT MDT PST PDT GB PRC ROC ROK " +
	"SU ACT LHI NSW IN of au es McMurdo DumontDUrville ComodRivadavia DeNoronha EasterIsland BajaNorte BajaSur")

// Load returns the zone with the given name, in any letter case and with spaces for underscores.
// An empty name means the machine's zone.
func Load(name string) (*time.Location, error) {
	spelt := word.ReplaceAllStringFunc(strings.Join(strings.Fields(cmp.Or(name, "Local")), "_"), func(typed string) string {
		if i := slices.IndexFunc(irregular, func(known string) bool { return strings.EqualFold(known, typed) }); i >= 0 {
			return irregular[i]
		}
		return strings.ToUpper(typed[:1]) + strings.ToLower(typed[1:])
	})
	zone, err := time.LoadLocation(spelt)
	if err != nil {
		zone, err = time.LoadLocation(name) // a name that is newer than the list above
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone; write one such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}
