// Package wizard fills in an inventory by asking at a terminal. It writes no file.
package wizard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"charm.land/huh/v2"

	"github.com/hakube/hakube/pkg/internal/harmless"
	"github.com/hakube/hakube/pkg/inventory"
)

// ErrLeft tells that the user quit, or pressed Ctrl-C.
var ErrLeft = errors.New("not confirmed, so nothing was written")

// Wizard is one session.
type Wizard struct {
	// Own is edited in place.
	Own *inventory.Own
	// In and Out are the terminal.
	In  io.Reader
	Out io.Writer
	// Probe looks at a host. It is called for many at once.
	Probe func(context.Context, inventory.Node) (Found, error)
	// Review shows what Own makes, and tells whether that can be written.
	Review func() bool

	// probed has what each way to a host has shown.
	probed map[inventory.SSH]Found
}

// Run returns nil once the user has confirmed what Review last showed.
func (w *Wizard) Run(ctx context.Context) error {
	w.probed = map[inventory.SSH]Found{}
	next := w.askHosts
	if len(w.Own.Hosts) > 0 {
		next = func(context.Context) error { return nil }
	}
	for {
		if err := next(ctx); err != nil {
			return err
		}
		if w.probeHosts(ctx); ctx.Err() != nil {
			return ErrLeft
		}
		var confirmed bool
		if w.Review() {
			confirm := huh.NewConfirm().Title("Go ahead? With No, you can change it or quit. ").Inline(true).Value(&confirmed)
			if err := w.ask(ctx, "", confirm); err != nil || confirmed {
				return err
			}
		}
		var err error
		if next, err = w.askWhatToChange(ctx); err != nil {
			return err
		}
	}
}

func (w *Wizard) askWhatToChange(ctx context.Context) (func(context.Context) error, error) {
	steps := []struct {
		title string
		run   func(context.Context) error
	}{
		{"One host: its id, address, public names or ssh", w.askHost},
		{"The list of hosts, and their roles", w.askHosts},
		{"How outside clients reach the API", w.askBalance},
		{"Nothing: quit without writing", func(context.Context) error { return ErrLeft }},
	}
	var chosen int
	options := make([]huh.Option[int], len(steps))
	for i, step := range steps {
		options[i] = huh.NewOption(step.title, i)
	}
	err := w.ask(ctx, "", huh.NewSelect[int]().Title("What is to change?").Options(options...).Value(&chosen))
	return steps[chosen].run, err
}

// ask shows one page of questions, and clears it once they are answered.
func (w *Wizard) ask(ctx context.Context, title string, fields ...huh.Field) error {
	form := huh.NewForm(huh.NewGroup(fields...).Title(title)).WithTheme(huh.ThemeFunc(theme)).WithInput(w.In).WithOutput(w.Out)
	err := form.RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return ErrLeft
	}
	return err
}

// theme leaves the colour of text to the terminal, and so reads on any background.
func theme(dark bool) *huh.Styles {
	styles := huh.ThemeBase(dark)
	styles.Group.Title = styles.Group.Title.Bold(true).MarginBottom(1)
	styles.Focused.Title = styles.Focused.Title.Bold(true)
	styles.Focused.ErrorMessage = styles.Focused.ErrorMessage.Bold(true)
	for _, field := range []*huh.FieldStyles{&styles.Focused, &styles.Blurred} {
		field.Description = field.Description.Faint(true)
		field.BlurredButton = field.BlurredButton.UnsetForeground().UnsetBackground()
		field.FocusedButton = field.BlurredButton.Reverse(true)
	}
	return styles
}

func (w *Wizard) say(format string, args ...any) {
	_, _ = fmt.Fprintln(w.Out, harmless.Text(fmt.Sprintf(format, args...)))
}

// question asks for a line of text, starting from *text. Once the page is done, that is an answer which check has passed.
func question(title, help string, text *string, check func(string) error) huh.Field {
	return huh.NewInput().Title(title).Description(help).Value(text).Validate(func(typed string) error { return check(strings.TrimSpace(typed)) })
}

// into makes a check that stores what parse makes of an answer. An empty answer gives the zero value.
func into[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		if text == "" {
			*target = *new(T)
			return nil
		}
		return required(target, parse)(text)
	}
}

func required[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		if *target, err = parse(text); err != nil {
			return fmt.Errorf("this %w", err)
		}
		return nil
	}
}

// items splits an answer at spaces and commas.
func items(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func portText(port uint16) string {
	if port == 0 {
		return ""
	}
	return fmt.Sprint(port)
}
