package idle

import (
	"slices"
	"testing"
)

const smaps = `00400000-00500000 r-xp 00000000 fe:00 1    /bin/hk
Anonymous:             0 kB
00500000-00600000 r--p 00100000 fe:00 1    /bin/hk
Rss:                   0 kB
Anonymous:             4 kB
00600000-00700000 rw-p 00200000 fe:00 1    /bin/hk
Anonymous:             0 kB
00700000-00800000 r--p 00000000 fe:00 2    /usr/bin/hk
Anonymous:             0 kB
00800000-00900000 r--p 00000000 00:00 0 
Anonymous:             0 kB
`

func TestOnlyWhatTheFileCanGiveBackIsUnmapped(t *testing.T) {
	if got := cleanRanges(smaps, "/bin/hk"); !slices.Equal(got, []addressRange{{0x400000, 0x500000}}) {
		t.Errorf("got %x", got)
	}
	if got := cleanRanges(smaps, ""); got != nil {
		t.Errorf("with no path, got %x", got)
	}
}

func FuzzCleanRanges(f *testing.F) {
	f.Add(smaps)
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range cleanRanges(text, "/bin/hk") {
			if r.start >= r.end {
				t.Errorf("the range %x", r)
			}
		}
	})
}
