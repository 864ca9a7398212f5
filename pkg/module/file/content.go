package file

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func contentFunctions() []state.Function {
	return []state.Function{
		state.Query("file.read", "Return the text of a file.", func(ctx context.Context, env *state.Env, a *lookArgs) (value.Value, error) {
			return readFile(ctx, env, a.Path)
		}),
		state.Query("file.search", "Tell whether a regular expression matches in a file.", search),
		state.Query("file.contains", "Tell whether a file exists and holds a text.", contains),
		state.Query("file.contains_regex", "Tell whether a file exists and has a line in which a regular expression matches.", containsRegex),
		state.Query("file.get_hash", "Return the checksum of a file.", getHash),
		state.Query("file.get_sum", "Another name for file.get_hash.", getHash),
		state.Query("file.check_hash", "Tell whether a file has a checksum.", checkHash),
		state.Action("file.grep", "Run grep on the files that a glob matches, and return as cmd.run_all does.", grep),
	}
}

func readFile(ctx context.Context, env *state.Env, path string) (string, error) {
	if err := hostfile.Absolute(path); err != nil {
		return "", err
	}
	content, err := (&source.Args{Source: []string{path}}).Read(ctx, env)
	if errors.Is(err, fs.ErrNotExist) {
		err = state.Missing("%s does not exist", path)
	}
	return string(content.Data), err
}

type searchArgs struct {
	lookArgs
	Pattern       string      `arg:"pattern,required" doc:"A regular expression, as in Python."`
	Flags         []string    `arg:"flags" default:"MULTILINE" doc:"Python's flags, such as IGNORECASE and DOTALL."`
	BufSize       value.Value `arg:"bufsize" doc:"Whatever its value, the whole file is searched."`
	IgnoreMissing bool        `arg:"ignore_if_missing" doc:"Return False if the file does not exist."`
	Multiline     bool        `arg:"multiline" doc:"Add MULTILINE to flags."`
}

func search(ctx context.Context, env *state.Env, a *searchArgs) (value.Value, error) {
	if a.Multiline {
		a.Flags = append(a.Flags, "MULTILINE")
	}
	re, err := compileWith(a.Pattern, a.Flags)
	if err != nil {
		return nil, err
	}
	text, err := readFile(ctx, env, a.Path)
	if err != nil {
		return false, unlessMissing(err, a.IgnoreMissing)
	}
	return re.Contains(text)
}

func unlessMissing(err error, ignore bool) error {
	if ignore && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type containsArgs struct {
	lookArgs
	Text string `arg:"text,required" doc:"The text."`
}

func contains(ctx context.Context, env *state.Env, a *containsArgs) (value.Value, error) {
	text, err := readFile(ctx, env, a.Path)
	return err == nil && strings.Contains(text, strings.TrimSpace(a.Text)), unlessMissing(err, true)
}

type containsRegexArgs struct {
	lookArgs
	Regex expression `arg:"regex,required" doc:"A regular expression, as in Python."`
}

func containsRegex(ctx context.Context, env *state.Env, a *containsRegexArgs) (value.Value, error) {
	text, err := readFile(ctx, env, a.Path)
	if err != nil {
		return false, unlessMissing(err, true)
	}
	found, err := a.Regex.find(linesOf(text))
	return len(found) > 0, err
}

type hashArgs struct {
	lookArgs
	Form string `arg:"form" default:"sha256" doc:"md5, sha1, sha224, sha256, sha384 or sha512."`
}

func getHash(_ context.Context, _ *state.Env, a *hashArgs) (value.Value, error) {
	sum, err := source.NewHash(a.Form)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(a.Path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", a.Path)
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}

type checkHashArgs struct {
	lookArgs
	Hash string `arg:"file_hash,required" doc:"As sha256=HEX, sha256:HEX or HEX."`
}

func checkHash(ctx context.Context, env *state.Env, a *checkHashArgs) (value.Value, error) {
	form, digits, named := strings.Cut(strings.ToLower(strings.ReplaceAll(a.Hash, ":", "=")), "=")
	if !named {
		digits = form
		form = map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(digits)]
	}
	sum, err := getHash(ctx, env, &hashArgs{a.lookArgs, form})
	return sum == digits, err
}

type grepArgs struct {
	lookArgs
	Pattern string   `arg:"pattern,required" doc:"What grep looks for."`
	Options []string `arg:"opts,rest" doc:"Options for grep, such as -i."`
}

func grep(ctx context.Context, _ *state.Env, a *grepArgs) (value.Value, error) {
	paths := expandGlob(a.Path)
	if len(paths) == 0 {
		paths = []string{a.Path}
	}
	for i, option := range a.Options {
		a.Options[i] = strings.TrimSpace(option)
	}
	result, err := proc.Run(ctx, proc.Command{
		Args: slices.Concat([]string{"grep"}, a.Options, []string{"-e", a.Pattern, "--"}, paths), Timeout: checkTimeout,
	})
	if err == nil && result.Code != 0 {
		err = state.ExitError(result.Code)
	}
	return result.Describe(), err
}
