package archive

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type extractedArgs struct {
	Name string `arg:"name,required" doc:"The directory to unpack into; it is made with its parents."`
	source.Args
	Format          string      `arg:"archive_format" doc:"tar or zip; by default told from the content."`
	IfMissing       string      `arg:"if_missing" doc:"Do nothing, not even read the source, if this path exists."`
	EnforceToplevel bool        `arg:"enforce_toplevel" default:"true" doc:"Refuse an archive that has more than one directory at its top."`
	Overwrite       bool        `arg:"overwrite" doc:"Unpack even if all paths exist."`
	HashUpdate      bool        `arg:"source_hash_update" doc:"Unpack also if the archive is not the one that was last unpacked from this source."`
	Force           bool        `arg:"force" doc:"Replace a file that is in the way of a directory, and the reverse."`
	Clean           bool        `arg:"clean" doc:"On unpacking, remove from the archive's directories what it lacks."`
	CleanParent     bool        `arg:"clean_parent" doc:"On unpacking, remove from name all that it lacks."`
	Options         string      `arg:"options" doc:"Of tar's options, --strip-components=N, --no-same-owner and those that only name the compression."`
	User            string      `arg:"user" doc:"The owner of the archive's paths, kept so on every run. Owners in the archive are not used."`
	Group           string      `arg:"group" doc:"Their group."`
	OwnAll          string      `arg:"enforce_ownership_on" doc:"A path within name, all of which gets that owner and group."`
	KeepSource      bool        `arg:"keep_source" default:"true" doc:"Keep a download in the minion's folder, so that later runs need none."`
	TrimOutput      value.Value `arg:"trim_output" doc:"How many paths the result lists; by default 100."`

	strip int
}

var (
	stripOption = regexp.MustCompile(`--strip(?:-components)?[= ]+(\d{1,3})\b`)
	// neutralOption matches what tar would need to be told, and what is done here in any case.
	neutralOption = regexp.MustCompile(`^(?:-?[xzjJavf]+|--(?:gzip|gunzip|bzip2|xz|zstd|auto-compress|verbose|no-same-owner|overwrite))$`)
)

// Validate implements schema's check of a whole struct.
func (a *extractedArgs) Validate() error {
	var problems schema.Problems
	refuse := func(key, message string) { problems = append(problems, schema.Problem{Key: key, Message: message}) }
	if len(a.Source) == 0 {
		refuse("source", "is required")
	}
	if a.Format = strings.ToLower(a.Format); !slices.Contains([]string{"", "tar", "zip"}, a.Format) {
		refuse("archive_format", "must be tar or zip")
	}
	if match := stripOption.FindStringSubmatch(a.Options); match != nil {
		a.strip, _ = strconv.Atoi(match[1])
	}
	for _, option := range strings.Fields(stripOption.ReplaceAllString(a.Options, "")) {
		if !neutralOption.MatchString(option) {
			name, _, _ := strings.Cut(option, "=")
			refuse("options", fmt.Sprintf("%.40q is not supported; --strip-components=N is", name))
		}
	}
	if (a.Clean || a.CleanParent) && filepath.Clean(a.Name) == "/" {
		refuse("name", "refusing to clean /")
	}
	if a.OwnAll != "" && (a.User+a.Group == "" || !filepath.IsLocal(a.ownAll())) {
		refuse("enforce_ownership_on", "must lie within name, and needs user or group")
	}
	if _, isFlag := a.TrimOutput.(bool); a.TrimOutput != nil && !isFlag && a.listed() != a.TrimOutput {
		refuse("trim_output", "must be true, false or a positive number")
	}
	return problems.Err()
}

// Supported implements the runner's check of the minion.
func (a *extractedArgs) Supported(env *state.Env) error {
	if a.HashUpdate && env.DataDir == "" {
		return schema.Problems{{Key: "source_hash_update", Message: "needs the minion's folder; create it, or name one with --data-dir"}}
	}
	return nil
}

// ownAll returns enforce_ownership_on relative to name, or "" if it cannot be.
func (a *extractedArgs) ownAll() string {
	relative, _ := filepath.Rel(a.Name, a.OwnAll)
	return relative
}

func (a *extractedArgs) listed() int64 {
	if n, _ := a.TrimOutput.(int64); n > 0 {
		return n
	}
	return 100
}
