// Package py gives values Python's behaviour: operators, printing, formatting and methods.
// Everything that can go wrong calls Fail, and all work is charged to a Runtime.
package py

import (
	"fmt"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/value"
)

// Value is a value.Value or one of the kinds that only templates know.
type Value = value.Value

// MaxText is the size in bytes of the largest string, and of a render's output.
const MaxText = 16 << 20

const (
	maxSteps     = 10_000_000
	bytesPerStep = 32
)

// Failure is the panic that ends a render. The renderer recovers it and adds the file and line.
type Failure struct{ Err error }

// Fail ends the render. The message must not hold a value: it may be a secret.
func Fail(format string, args ...any) {
	panic(Failure{fmt.Errorf(format, args...)})
}

// Runtime is the state of one render. Charging for items and bytes as well as
// for operations bounds both its time and its memory.
type Runtime struct {
	// ParseYAML serves the load_yaml filter.
	ParseYAML func(text string) Value
	// Patterns holds the regular expressions compiled so far.
	Patterns map[string]*pyregexp.Regexp
	// MatchTime is how long they have run.
	MatchTime time.Duration
	steps     int
}

// Step charges n steps.
func (rt *Runtime) Step(n int) {
	if n > maxSteps-rt.steps {
		Fail("the template takes more than %d steps", maxSteps)
	}
	rt.steps += n
}

// Scan charges for reading s.
func (rt *Runtime) Scan(s string) { rt.Step(len(s) / bytesPerStep) }

// Reserve charges for a string of size bytes, before it is made.
func (rt *Runtime) Reserve(size int) {
	checkSize(size)
	rt.Step(size / bytesPerStep)
}

// Repeat returns s count times; a negative count is none.
func (rt *Runtime) Repeat(s string, count int) string {
	count = min(max(count, 0), MaxText+1)
	rt.Reserve(len(s) * count)
	return strings.Repeat(s, count)
}

// Descend charges for entering a container that lies depth levels down.
func (rt *Runtime) Descend(depth int) {
	if depth > value.MaxDepth {
		Fail("a list or dict holds itself, or is nested more than %d deep", value.MaxDepth)
	}
	rt.Step(1)
}

func checkSize(size int) {
	if size > MaxText {
		Fail("the text is larger than %d MiB", MaxText>>20)
	}
}

// Builder builds a string within the limits.
type Builder struct {
	rt   *Runtime
	text strings.Builder
}

// Builder returns an empty Builder.
func (rt *Runtime) Builder() *Builder { return &Builder{rt: rt} }

// Add appends the parts.
func (b *Builder) Add(parts ...string) {
	for _, part := range parts {
		checkSize(b.text.Len() + len(part))
		b.rt.Step((b.text.Len()%bytesPerStep + len(part)) / bytesPerStep)
		b.text.WriteString(part)
	}
}

func (b *Builder) String() string { return b.text.String() }
