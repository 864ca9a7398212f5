// Package self replaces the minion's own program, under a guard that puts the old one back unless the master gets
// an answer from the new one. The guard is the old program, run as a unit of its own, so it depends on nothing that
// the new one does, and starts again after a reboot.
package self

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/version"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// ownProgram is what this process runs, even if its file has since been replaced.
const ownProgram = "/proc/self/exe"

// Module has the functions about hkminion itself.
func Module() state.Module {
	return state.Module{Functions: []state.Function{
		state.Query("minion.version", "Give the version, architecture and SHA-256 of the running hkminion.", describe),
		state.Action("minion.update", "Restart with another hkminion, which is kept only if it then gets the same call in time.", update),
	}}
}

var ownDigest = sync.OnceValues(func() (string, error) {
	file, err := os.Open(ownProgram)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
})

func standing(trying bool, undone string) (value.Value, error) {
	own, err := ownDigest()
	return value.DictOf("version", version.String(), "arch", runtime.GOARCH, "digest", own, "trying", trying, "undone", undone), err
}

func describe(_ context.Context, env *state.Env, _ *struct{}) (value.Value, error) {
	t, err := readTrial(env.DataDir)
	if err != nil {
		return nil, err
	}
	return standing(t.open(), "")
}

type updateArgs struct {
	Digest  string        `arg:"digest,required" doc:"The SHA-256 of a file that the master has."`
	Attempt string        `arg:"attempt,required" doc:"Any name for this try. One that was undone is not made again."`
	Timeout time.Duration `arg:"timeout" default:"1m" doc:"How long the new program has to get the call."`
}

// updating keeps two jobs from staging at once.
var updating sync.Mutex

func update(ctx context.Context, env *state.Env, args *updateArgs) (value.Value, error) {
	switch {
	case env.Nested() || env.AfterJob == nil || env.Master == nil || env.Unrecorded || env.Test:
		return nil, errors.New(`minion.update runs only as a job of its own: use "hkmaster orch run update-minions"`)
	case !digest.Valid(args.Digest):
		return nil, errors.New("the digest is not a SHA-256 in lower-case hexadecimal")
	}
	updating.Lock()
	defer updating.Unlock()
	own, err := ownDigest()
	if err != nil {
		return nil, err
	}
	t, err := readTrial(env.DataDir)
	switch {
	case err != nil:
		return nil, err
	case t.open() && own == t.Digest && own == args.Digest:
		err = t.decide(kept)
	case t.open():
	case own == args.Digest:
		return standing(false, "")
	case t.Attempt == args.Attempt && t.verdict() != kept:
		return standing(false, t.verdict())
	default:
		t, err = prepare(ctx, env, args)
	}
	if err != nil {
		return nil, err
	}
	env.AfterJob(t.ensureGuard)
	return standing(true, "")
}
