package file

import (
	"context"
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
)

type appendArgs struct {
	editArgs
	Text []string `arg:"text" doc:"The text, or a list of texts of which each is looked for by itself."`
	textSources
	MakeDirs         bool `arg:"makedirs" doc:"Create missing parents."`
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true" doc:"Lines that differ only in spacing are the same."`
}

// Validate implements schema's check of a whole struct.
func (a *appendArgs) Validate() error {
	if (a.Text != nil) == a.given() {
		return errors.New("give one of text and source")
	}
	return a.validate()
}

type prependArgs struct {
	appendArgs
	Header bool `arg:"header" doc:"The text counts as present only at the very start."`
}

func (a *appendArgs) edit(ctx context.Context, env *state.Env, add func(text string, chunks []string) string) (*state.Plan, error) {
	chunks, err := a.texts(ctx, env)
	if err != nil {
		return nil, err
	}
	chunks = append(chunks, a.Text...)
	for i, chunk := range chunks {
		chunks[i] = terminated(strings.ReplaceAll(chunk, "\r\n", "\n"))
	}
	f := a.file("")
	f.MakeDirs = a.MakeDirs
	return hostfile.Edit(env, f, true, func(text string) (string, error) { return add(text, chunks), nil })
}

func appendText(ctx context.Context, env *state.Env, a *appendArgs) (*state.Plan, error) {
	return a.edit(ctx, env, func(text string, chunks []string) string {
		for _, chunk := range chunks {
			if !a.holds(text, chunk) {
				text = terminated(text) + chunk
			}
		}
		return text
	})
}

func prependText(ctx context.Context, env *state.Env, a *prependArgs) (*state.Plan, error) {
	return a.edit(ctx, env, func(text string, chunks []string) string {
		head := ""
		for _, chunk := range chunks {
			if a.Header || !a.holds(head+text, chunk) {
				head += chunk
			}
		}
		if strings.HasPrefix(terminated(text), head) {
			return text
		}
		return head + text
	})
}

func (a *appendArgs) holds(text, chunk string) bool {
	return strings.Contains(a.comparable(text), a.comparable(chunk))
}

// comparable puts a newline at both ends, so that only whole lines match.
func (a *appendArgs) comparable(text string) string {
	if !a.IgnoreWhitespace {
		return "\n" + terminated(text)
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			b.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return "\n" + b.String()
}
