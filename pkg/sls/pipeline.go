package sls

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// pipeline is what a file's "#!" line asks for.
type pipeline struct{ jinja, json bool }

// rendererLine returns what follows "#!", unless that is the path of an interpreter.
func rendererLine(text string) (string, bool) {
	first, _, _ := strings.Cut(text, "\n")
	asked, ok := strings.CutPrefix(first, "#!")
	return asked, ok && !strings.HasPrefix(asked, "/")
}

func pipelineOf(path, text string) (pipeline, error) {
	if asked, ok := rendererLine(text); ok {
		return parsePipeline(path, asked)
	}
	return pipeline{jinja: true}, nil
}

func parsePipeline(path, asked string) (pipeline, error) {
	switch strings.Join(strings.Fields(asked), "") {
	case "jinja|yaml", "yaml_jinja":
		return pipeline{jinja: true}, nil
	case "yaml":
		return pipeline{}, nil
	case "jinja|json", "json_jinja":
		return pipeline{jinja: true, json: true}, nil
	case "json":
		return pipeline{json: true}, nil
	}
	return pipeline{}, problemAt(value.Origin{File: path, Line: 1},
		"the renderer %.40q is not supported; use jinja|yaml, yaml, jinja|json or json", strings.TrimSpace(asked))
}

// parseJSON reads text, apart from its "#!" line.
func parseJSON(text string, locate locator) (value.Value, error) {
	if strings.HasPrefix(text, "#!") {
		text = text[strings.IndexAny(text+"\n", "\n{"):]
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	v, err := value.FromJSON([]byte(text))
	if bad, ok := errors.AsType[*value.JSONError](err); ok {
		return nil, problemAt(locate(bad.Line), "invalid JSON: %s", bad.Reason)
	} else if err != nil {
		return nil, problemAt(locate(1), "%v", err)
	}
	return v, nil
}
