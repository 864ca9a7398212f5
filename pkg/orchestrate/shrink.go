package orchestrate

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// shortText is in bytes.
const shortText = 1 << 10

// shrink takes the long returns, diffs and comments out of a job's record if there is no room
// for it. Its outcome stays, and so does which states changed or failed.
func shrink(entry *hakubev1.StepJob, room *fleet.Allowance) {
	if room.Take(proto.Size(entry)) {
		return
	}
	short := func(data []byte) []byte {
		if len(data) > shortText {
			return fleet.LeftOut(len(data))
		}
		return data
	}
	entry.ReturnJson = short(entry.GetReturnJson())
	for _, change := range entry.GetChanges() {
		if change.ChangesJson = short(change.GetChangesJson()); len(change.GetComment()) > shortText {
			change.Comment = strings.ToValidUTF8(change.GetComment()[:shortText], "") + "..."
		}
	}
}
