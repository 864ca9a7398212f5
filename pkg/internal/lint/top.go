package lint

import (
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
)

const notConfidential = "pillar that is chosen by %s is not confidential: a minion reports that itself, and can claim any value; match on id or roles"

// grainTerm finds G@NAME, P@NAME and S@, each perhaps with a delimiter of its own.
var grainTerm = regexp.MustCompile(`(?:^|[\s(])(?:[GP][^@\s]?@([\w.-]*)|S@)`)

func (c *checker) checkTop(body *value.Dict) {
	for _, environment := range entriesOf(body, value.Origin{}) {
		switch {
		case environment.key == "include":
			for _, item := range entriesOf(environment.value, environment.at) {
				for _, file := range c.checkName(sls.File{}, value.Str(item.value), item.at, c.certain) {
					c.queue = append(c.queue, queued{file.Path, asTop})
				}
			}
		case environment.key != "base" && !isComputed(environment.key):
			c.fail(placeOf(environment.at), "%s: %s", quote(environment.key), onlyBase)
		default:
			targets, _ := environment.value.(*value.Dict)
			for _, e := range entriesOf(targets, environment.at) {
				c.checkTarget(e)
			}
		}
	}
}

func (c *checker) checkTarget(e entry) {
	settings, report := value.NewDict(), c.certain
	items := entriesOf(e.value, e.at)
	for _, item := range items {
		setting, _ := item.value.(*value.Dict)
		value.Merge(settings, setting)
	}
	if ignore, _ := settings.Get("ignore_missing"); value.Truthy(ignore) {
		report = func(remark) {}
	}
	for _, item := range items {
		if name, ok := value.AsTyped(item.value, item.at); ok {
			c.checkName(sls.File{}, name, item.at, report)
		}
	}
	given, _ := settings.Get("match")
	kind, _ := given.(string)
	at := placeOf(e.at)
	if isComputed(e.key + kind) {
		c.computed(at, "a target")
	} else if matcher, err := target.Parse(e.key, kind); err != nil {
		c.fail(at, "%v", err)
	} else if c.isPillar && matcher.UsesPillar() {
		c.fail(at, "pillar's own top file cannot match on pillar")
	}
	switch kind {
	case "grain", "grain_pcre":
		name, _, _ := strings.Cut(e.key, ":")
		c.noteClaimable(at, patternOf(name))
	case "ipcidr":
		c.noteClaimable(at, "")
	case "", "compound":
		for _, term := range grainTerm.FindAllStringSubmatch(e.key, -1) {
			c.noteClaimable(at, patternOf(term[1]))
		}
	}
}

// checkGrain notes a grain by which the Jinja of pillar's top file chooses.
func (c *checker) checkGrain(at place, name string) {
	if at.file == "top.sls" {
		c.noteClaimable(at, name)
	}
}

// noteClaimable takes the empty name for a minion's addresses.
func (c *checker) noteClaimable(at place, grain string) {
	switch {
	case !c.isPillar || grain == "id" || grain == "roles":
	case grain == "":
		c.note(at, notConfidential, "an address")
	case strings.Contains(grain, "*"):
		c.note(at, notConfidential, "a grain")
	default:
		c.note(at, notConfidential, "the grain "+quote(grain))
	}
}
