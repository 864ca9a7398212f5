package orchestrate

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestWhichRunsExpire(t *testing.T) {
	now := time.Now()
	// A run is o (an operator's), t (a test) or the name of an automatic one; then ! if it
	// failed, * if it is in use, ~ if it is old, and + if it is large. Ids count from 1.
	for name, c := range map[string]struct{ runs, want string }{
		"each kind has its count":               {"o o o a a a t t t", "7 4 1"},
		"frequent kinds push out only theirs":   {"o t t t t a a a", "6 3 2"},
		"one in use stays":                      {"o* o o o", "2"},
		"the last success stays":                {"o o! o! o!", "2"},
		"so does the newest of an automatic":    {"b! a a a", "2"},
		"age leaves what the master goes by":    {"o~ o~ o!~ a~ a~ t~ t~", "6 4 1"},
		"the newest gives the next id":          {"t~", ""},
		"bytes count by kind, all but the last": {"o+ o+ t t+", "3 1"},
	} {
		var runs []pastRun
		for i, word := range strings.Fields(c.runs) {
			r := pastRun{inUse: strings.Contains(word, "*"), bytes: 1 + 100*strings.Count(word, "+"), Run: &hakubev1.Run{
				Id: strconv.Itoa(i + 1), Name: word[:1], Test: word[0] == 't', Automatic: word[0] < 'o', Status: succeeded,
				Finished: timestamppb.New(now.Add(-2 * time.Hour * time.Duration(strings.Count(word, "~")))),
			}}
			if strings.Contains(word, "!") {
				r.Status = failed
			}
			runs = append(runs, r)
		}
		if got := strings.Join(History{Age: time.Hour, Count: 2, Bytes: 100}.expired(runs, now), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
