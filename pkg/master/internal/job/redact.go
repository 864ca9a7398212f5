package job

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	withheld = "<withheld: the minion's pillar does not render, so its secrets are not known>"
	// maxTarget keeps a list of thousands of ids out of every line of "job list".
	maxTarget = 200
)

// publicArguments keeps the names of SLS files and of keywords, and booleans.
// Nothing tells whether any other value, such as a command, holds a password.
func publicArguments(function string, args []value.Value, kwargs *value.Dict) (words []string) {
	namesFiles := slices.Contains([]string{"state.apply", "state.sls", "state.show_sls", "state.show_lowstate", "state.check"}, function)
	show := func(v value.Value, isMods bool) string {
		if _, flag := v.(bool); flag || isMods && namesFiles {
			return value.Str(v)
		}
		return pillar.Mask
	}
	for i, arg := range args {
		words = append(words, show(arg, i == 0))
	}
	for key, v := range kwargs.All() {
		words = append(words, value.Str(key)+"="+show(v, key == "mods"))
	}
	return words
}

func publicTarget(t *hakubev1.Target) string {
	text := t.GetExpression()
	if matcher, err := target.Parse(text, t.GetType()); err != nil || matcher.UsesPillar() {
		return "<a match on pillar>"
	}
	if len(text) > maxTarget {
		return strings.ToValidUTF8(text[:maxTarget], "") + "..."
	}
	return text
}

// secrets are those of one minion's pillar, and of the call.
type secrets struct {
	view   *view.View
	minion string
	kwargs *value.Dict
	known  *pillar.Redactor
}

// learn spares get a rendering of its own.
func (s *secrets) learn(own *value.Dict) { s.known = pillar.NewRedactor(own, s.kwargs) }

func (s *secrets) get() (_ *pillar.Redactor, broken error) {
	if s.known != nil {
		return s.known, nil
	}
	own, broken := s.view.Pillar(s.minion)
	return pillar.NewRedactor(own, s.kwargs), broken
}

// redact copies a minion's result without the secrets of its pillar or of the call.
// It asks for them only if the result could hold one.
func redact(result *hakubev1.JobResult, function string, secrets *secrets) *hakubev1.JobResult {
	kept := &hakubev1.JobResult{Outcome: result.GetOutcome(), Refused: result.GetRefused(), Error: result.GetError(), ReturnJson: result.GetReturnJson()}
	data := result.GetReturnJson()
	if kept.Outcome == unreachable || kept.Error == "" && (string(data) == "true" || string(data) == "false" || string(data) == "null") {
		return kept
	}
	pace.Compute(func() { mask(kept, function, secrets) })
	return kept
}

func mask(kept *hakubev1.JobResult, function string, secrets *secrets) {
	data := kept.GetReturnJson()
	redactor, broken := secrets.get()
	if strings.HasPrefix(function, "pillar.") || strings.HasPrefix(function, "config.") {
		redactor = redactor.UnderAnyKey()
	}
	if kept.Error = redactor.Text(kept.Error); broken != nil && kept.Error != "" {
		kept.Error = withheld
	}
	if len(data) == 0 {
		return
	}
	returned, err := value.FromJSON(data)
	if returned = redactor.Value(returned); broken != nil {
		returned = withheld
	}
	if err == nil {
		kept.ReturnJson, err = value.ToJSON(returned)
	}
	if err != nil {
		kept.Outcome, kept.ReturnJson, kept.Error = failed, nil, "its result is malformed"
	}
}

func hadKeywordValues(record *hakubev1.JobRecord) bool {
	return slices.ContainsFunc(record.GetArguments(), func(word string) bool { return strings.HasSuffix(word, "="+pillar.Mask) })
}

// withholdAll leaves the outcome of a job whose arguments, and so their secrets, went with the last master.
func withholdAll(result *hakubev1.JobResult) {
	const lost = "<withheld: the master restarted, so the secrets among the arguments are not known>"
	if len(result.GetReturnJson()) > 0 {
		result.ReturnJson = []byte(`"` + lost + `"`)
	}
	if result.GetError() != "" && result.GetOutcome() == failed {
		result.Error = lost
	}
}
