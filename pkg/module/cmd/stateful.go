package cmd

import (
	"errors"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type stateful struct {
	on bool
	// testName is a command that says what the real one would, and changes nothing.
	testName string
}

// UnmarshalValue reads true or false, or a list that holds test_name.
func (s *stateful) UnmarshalValue(v value.Value, _ value.Origin) error {
	if on, ok := v.(bool); ok {
		s.on = on
		return nil
	}
	if list, ok := v.(*value.List); ok && list.Len() == 1 {
		v = list.Items[0]
	}
	options, _ := v.(*value.Dict)
	name, _ := options.Get("test_name")
	if s.testName, s.on = name.(string); !s.on || options.Len() > 1 {
		return errors.New("must be true, false, or a list that holds test_name")
	}
	return nil
}

var statefulPair = regexp.MustCompile(`^\s*([^\s=]+)=(?:'([^']*)'|"([^"]*)"|(\S*))`)

// readStateful amends a plan with what a stateful command said of itself. No output means no change.
func readStateful(stdout string, plan *state.Plan) error {
	said, err := parseStateful(strings.TrimSpace(stdout))
	if err != nil {
		return err
	}
	if comment, ok := said.Get("comment"); ok {
		plan.Comment = value.Str(comment)
		said.Delete("comment")
	}
	changed, given := said.Get("changed")
	switch word := strings.ToLower(value.Str(changed)); {
	case word == "yes" || word == "true" || word == "1":
		said.Delete("changed")
		value.Merge(plan.Changes, said)
	case !given || word == "no" || word == "false" || word == "0":
		plan.Changes = nil
	default:
		return errors.New("stateful: changed must be yes or no")
	}
	return nil
}

func parseStateful(output string) (*value.Dict, error) {
	if decoded, err := value.FromJSON([]byte(output)); err == nil {
		if said, ok := decoded.(*value.Dict); ok {
			return said, nil
		}
	}
	said := value.NewDict()
	for rest := output[strings.LastIndexByte(output, '\n')+1:]; rest != ""; {
		pair := statefulPair.FindStringSubmatch(rest)
		if pair == nil {
			return nil, errors.New("stateful: the output is not a JSON object, and its last line is not KEY=VALUE pairs")
		}
		said.Set(pair[1], pair[2]+pair[3]+pair[4])
		rest = rest[len(pair[0]):]
	}
	return said, nil
}
