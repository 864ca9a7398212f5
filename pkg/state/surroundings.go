package state

import (
	"context"

	"github.com/hakube/hakube/pkg/schema"
)

// Surroundings are what a state asks of every command that is started for it.
type Surroundings struct {
	RunAs string       `arg:"runas"`
	Umask *schema.Mode `arg:"umask"`
}

type surroundingsKey struct{}

// SurroundingsOf returns those of the state that runs under ctx.
func SurroundingsOf(ctx context.Context) Surroundings {
	s, _ := ctx.Value(surroundingsKey{}).(Surroundings)
	return s
}

func (s Surroundings) enter(ctx context.Context) context.Context {
	if s == SurroundingsOf(ctx) {
		return ctx
	}
	return context.WithValue(ctx, surroundingsKey{}, s)
}
