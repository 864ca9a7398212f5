package alternatives

import (
	"context"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

// program is the name that Debian's, SUSE's and Red Hat's versions share.
const program = "update-alternatives"

// group is the alternatives for one name. It has no priorities if there is none.
type group struct {
	auto bool
	// link is "" with Red Hat's program, which does not show it.
	link, current string
	priorities    map[string]string
}

func look(ctx context.Context, name string) (group, error) {
	const unknown = 2
	text, err := tool.Run(ctx, program, "--display", name)
	if tool.Status(err) == unknown && (strings.Contains(err.Error(), "no alternatives for") || strings.HasSuffix(err.Error(), "exit status 2")) {
		return group{}, nil
	}
	return parseDisplay(text), err
}

var (
	autoLine    = regexp.MustCompile(`\A\S+ - (auto mode|status is auto)`)
	linkLine    = regexp.MustCompile(`(?m)^ +link \S+ is (/.*)$`)
	currentLine = regexp.MustCompile(`(?m)^ +link currently points to (/.*)$`)
	choiceLine  = regexp.MustCompile(`(?m)^(/.*) - (?:family \S+ )?priority (-?\d+)$`)
)

func parseDisplay(text string) group {
	g := group{auto: autoLine.MatchString(text), priorities: map[string]string{}}
	if found := linkLine.FindStringSubmatch(text); found != nil {
		g.link = found[1]
	}
	if found := currentLine.FindStringSubmatch(text); found != nil {
		g.current = found[1]
	}
	for _, found := range choiceLine.FindAllStringSubmatch(text, -1) {
		g.priorities[found[1]] = found[2]
	}
	return g
}
