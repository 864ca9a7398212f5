package journal

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongLogLosesWholeLinesFromItsStart(t *testing.T) {
	for _, lines := range []int{3, MaxBytes / 20, MaxBytes / 5} {
		var log tail
		var all strings.Builder
		for i := range lines {
			line := fmt.Sprintf("line %d of the unit's log\n", i)
			all.WriteString(line)
			if _, err := log.Write([]byte(line)); err != nil {
				t.Fatal(err)
			}
		}
		kept := log.text()
		if !strings.HasPrefix(kept, "line ") || !strings.HasSuffix(all.String(), kept) || len(kept) > MaxBytes || len(kept) < min(all.Len(), MaxBytes-40) {
			t.Errorf("of %d bytes, %d were kept, starting with %.40q", all.Len(), len(kept), kept)
		}
	}
}
