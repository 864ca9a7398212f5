package file

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

type decodeArgs struct {
	pathArgs
	Encoded string `arg:"encoded_data" doc:"The base64 text."`
	Pillar  string `arg:"contents_pillar" doc:"Or a pillar key, as a:b, that holds it."`
	Type    string `arg:"encoding_type" default:"base64" doc:"Only base64."`
}

// Validate implements schema's check of a whole struct.
func (a *decodeArgs) Validate() error {
	if (a.Encoded == "") == (a.Pillar == "") {
		return errors.New("give one of encoded_data and contents_pillar")
	}
	if a.Type != "base64" {
		return schema.Problems{{Key: "encoding_type", Message: "only base64 is supported"}}
	}
	return nil
}

func decode(_ context.Context, env *state.Env, a *decodeArgs) (*state.Plan, error) {
	encoded := a.Encoded
	if a.Pillar != "" {
		parts, err := lookUpText(env.Pillar, "pillar", []string{a.Pillar}, ":")
		if err != nil {
			return nil, err
		}
		encoded = strings.Join(parts, "")
	}
	content, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	if err != nil {
		return nil, err
	}
	// A secret would not be recognised once it is decoded.
	return hostfile.Plan(env, hostfile.File{Path: a.Name, Content: content, Secret: true})
}
