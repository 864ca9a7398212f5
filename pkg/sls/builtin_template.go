package sls

import (
	"context"
	"log/slog"

	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/value"
)

type logArgs struct {
	Message value.Value `arg:"message,required" doc:"what to log"`
}

func logAt(level slog.Level) func(*Renderer, *logArgs) (value.Value, error) {
	return func(r *Renderer, a *logArgs) (value.Value, error) {
		if ctx := context.Background(); slog.Default().Enabled(ctx, level) {
			slog.Log(ctx, level, "template message", "minion", r.ID, "text", secret.NewRedactor(r.Pillar).Text(value.Str(a.Message)))
		}
		return true, nil
	}
}

type boolStringArgs struct {
	Value value.Value `arg:"value,required" doc:"the condition"`
	True  value.Value `arg:"true" default:"\"true\"" doc:"returned if it holds"`
	False value.Value `arg:"false" default:"\"false\"" doc:"returned if it does not"`
}

func boolString(_ *Renderer, a *boolStringArgs) (value.Value, error) {
	if value.Truthy(a.Value) {
		return a.True, nil
	}
	return a.False, nil
}
