package file

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type blockArgs struct {
	editArgs
	Start   string `arg:"marker_start" default:"#-- start managed zone --" doc:"Text in the line before the block."`
	End     string `arg:"marker_end" default:"#-- end managed zone --" doc:"Text in the line after the block."`
	Content string `arg:"content" doc:"The block."`
	textSources
	Append  bool        `arg:"append_if_not_found" doc:"Without markers in the file, add the block at its end."`
	Prepend bool        `arg:"prepend_if_not_found" doc:"Or at its start."`
	Before  *expression `arg:"insert_before_match" doc:"Or before the first line that this matches."`
	After   *expression `arg:"insert_after_match" doc:"Or after it."`
	Newline *bool       `arg:"append_newline" doc:"Whether a newline goes before marker_end; by default one does unless the block ends in one."`
	Backup  suffix      `arg:"backup" default:".bak" doc:"The ending of a copy of the old file, or false."`
}

// Validate implements schema's check of a whole struct.
func (a *blockArgs) Validate() error {
	for _, marker := range []string{a.Start, a.End} {
		if strings.TrimSpace(marker) == "" || strings.Contains(marker, "\n") {
			return errors.New("each marker must be one line of text")
		}
	}
	places := []bool{a.Append, a.Prepend, a.Before != nil, a.After != nil}
	if len(slices.DeleteFunc(places, func(given bool) bool { return !given })) > 1 {
		return errors.New("give only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match")
	}
	return a.validate()
}

func blockReplace(ctx context.Context, env *state.Env, a *blockArgs) (*state.Plan, error) {
	block := a.Content
	for _, items := range accumulatedForBlock(env, a.Name).All() {
		for _, item := range items.(*value.List).Items {
			if block != "" {
				block += "\n"
			}
			block += value.Str(item)
		}
	}
	texts, err := a.texts(ctx, env)
	if err != nil {
		return nil, err
	}
	block = strings.ReplaceAll(block+strings.Join(texts, ""), "\r\n", "\n")
	if a.Newline == nil {
		block = terminated(block)
	} else if *a.Newline {
		block += "\n"
	}
	if strings.Contains(block, a.Start) || strings.Contains(block, a.End) {
		return nil, errors.New("the content holds a marker, so the block could not be found again")
	}
	return hostfile.Edit(env, a.file(a.Backup), false, func(text string) (string, error) {
		return a.place(text, block)
	})
}

func (a *blockArgs) place(text, block string) (string, error) {
	lines := linesOf(text)
	start := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, a.Start) })
	if start < 0 {
		return a.insert(lines, a.Start+"\n"+block+a.End+"\n")
	}
	length := slices.IndexFunc(lines[start+1:], func(line string) bool { return strings.Contains(line, a.End) })
	if length < 0 {
		return "", errors.New("marker_start is there, but no marker_end follows it")
	}
	// With a second start inside, an end marker was lost, and what lies between may be the user's.
	if strings.Contains(strings.Join(lines[start+1:start+1+length], ""), a.Start) {
		return "", errors.New("marker_start occurs twice before marker_end")
	}
	// Text before marker_end is the end of a block that had no newline. Indentation is the user's.
	end := start + 1 + length
	if at := strings.Index(lines[end], a.End); strings.TrimSpace(lines[end][:at]) != "" || block != terminated(block) {
		lines[end] = lines[end][at:]
	}
	return strings.Join(slices.Replace(lines, start+1, end, block), ""), nil
}

func (a *blockArgs) insert(lines []string, marked string) (string, error) {
	at := -1
	switch {
	case a.Append:
		at = len(lines)
	case a.Prepend:
		at = 0
	case a.Before != nil || a.After != nil:
		found, err := cmp.Or(a.Before, a.After).find(lines)
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			if at = found[0]; a.After != nil {
				at++
			}
		}
	}
	if at < 0 {
		return "", errors.New("the markers are not there, and no place to add them was given or found; see append_if_not_found")
	}
	return terminated(strings.Join(lines[:at], "")) + marked + strings.Join(lines[at:], ""), nil
}
