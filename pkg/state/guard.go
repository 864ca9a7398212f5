package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// guardTimeout bounds a command in onlyif, unless or check_cmd, unless its cmd state has a timeout of its own.
const guardTimeout = 5 * time.Minute

// condition is an entry of onlyif or unless: a shell command, a function call or a constant.
type condition struct {
	command  string
	call     *functionCall
	constant bool
	at       value.Origin
}

type functionCall struct {
	Function  string        `arg:"fun,required"`
	Args      []value.Value `arg:"args"`
	GetReturn string        `arg:"get_return"`
	Kwargs    *value.Dict   `arg:",extra"`
}

// UnmarshalValue reads any of the three forms.
func (c *condition) UnmarshalValue(v value.Value, at value.Origin) error {
	c.at = at
	switch v := v.(type) {
	case string:
		if strings.TrimSpace(v) == "" {
			return errors.New("the command is empty")
		}
		c.command = v
	case bool:
		c.constant = v
	case *value.Dict:
		c.call = new(functionCall)
		return schema.Decode(v, c.call)
	default:
		return errors.New("want a command, true or false, or a mapping with fun and args")
	}
	return nil
}

func (o *options) holds(ctx context.Context, env *Env, c condition) (bool, error) {
	switch {
	case c.command != "":
		result, err := o.shell(ctx, env, c.command)
		return result.OK, err
	case c.call != nil:
		result, err := env.callNested(ctx, c.call.Function, c.call.Args, c.call.Kwargs)
		if c.call.GetReturn != "" {
			field, _ := value.Lookup(result.Value, c.call.GetReturn, ":")
			return value.Truthy(field), err
		}
		return result.OK && value.Truthy(result.Value), err
	}
	return c.constant, nil
}

// skipReason says why the guards keep the state from running; "" lets it run.
func (o *options) skipReason(ctx context.Context, env *Env) (string, error) {
	switch all, err := o.allHold(ctx, env, o.Onlyif); {
	case err != nil:
		return "", fmt.Errorf("onlyif: %w", err)
	case !all:
		return "onlyif condition is false", nil
	}
	switch all, err := o.allHold(ctx, env, o.Unless); {
	case err != nil:
		return "", fmt.Errorf("unless: %w", err)
	case all && len(o.Unless) > 0:
		return "unless condition is true", nil
	}
	if len(o.Creates) == 0 {
		return "", nil
	}
	for _, path := range o.Creates {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return "", nil
		} else if err != nil {
			return "", fmt.Errorf("creates: %w", err)
		}
	}
	return "All files in creates exist", nil
}

func (o *options) allHold(ctx context.Context, env *Env, conditions []condition) (bool, error) {
	for _, c := range conditions {
		if holds, err := o.holds(ctx, env, c); err != nil || !holds {
			return false, err
		}
	}
	return true, nil
}

// verify runs the check_cmd commands.
func (o *options) verify(ctx context.Context, env *Env) error {
	for _, command := range o.CheckCmd {
		result, err := o.shell(ctx, env, command)
		if err != nil {
			return fmt.Errorf("check_cmd: %w", err)
		}
		if !result.OK {
			return errors.New(strings.TrimSpace("check_cmd determined the state failed\n" + value.Str(result.Value)))
		}
	}
	return nil
}

// shell runs a guard's command, in the surroundings of the state's own if that is a cmd state.
func (o *options) shell(ctx context.Context, env *Env, command string) (Return, error) {
	kwargs := Dict("timeout", guardTimeout.Seconds())
	shared := []string{"runas", "umask"}
	if env.State.Module == "cmd" {
		shared = append(shared, "cwd", "env", "shell", "prepend_path", "timeout")
	}
	for _, key := range shared {
		if v, _ := env.State.Args.Get(key); v != nil && !slices.Contains(o.NotForGuards, key) {
			kwargs.SetAt(key, v, env.State.Args.Origin(key))
		}
	}
	return env.callNested(Surroundings{}.enter(ctx), "cmd.run", []value.Value{command}, kwargs)
}
