package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

type queryArgs struct {
	Name       string   `arg:"name,required" doc:"The URL."`
	Status     []string `arg:"status" doc:"The statuses that will do."`
	StatusType string   `arg:"status_type" default:"string" doc:"string or list, or pcre if status is a regular expression."`
	Match      string   `arg:"match" doc:"What the body must hold. At least one of status and match is needed."`
	MatchType  string   `arg:"match_type" default:"string" doc:"string, or pcre for a regular expression."`
	requestArgs

	wantedStatus, wantedBody *pyregexp.Regexp
}

var statusCodes = regexp.MustCompile(`^(\d{3}(\|\d{3})*)?$`)

// Validate compiles status and match.
func (a *queryArgs) Validate() (err error) {
	status, body := strings.Join(a.Status, "|"), a.Match
	if a.MatchType == "string" {
		body = regexp.QuoteMeta(body)
	}
	switch {
	case a.Match == "" && len(a.Status) == 0:
		return errors.New("give status or match")
	case a.MatchType != "string" && a.MatchType != "pcre":
		return errors.New("match_type must be string or pcre")
	case !slices.Contains([]string{"string", "list", "pcre"}, a.StatusType):
		return errors.New("status_type must be string, list or pcre")
	case a.StatusType != "pcre" && !statusCodes.MatchString(status):
		return errors.New("status must be a number such as 200, or a list of them")
	}
	if a.wantedStatus, err = pyregexp.Compile(status, 0); err != nil {
		return schema.Problems{{Key: "status", Message: err.Error()}}
	}
	if a.wantedBody, err = pyregexp.Compile(body, 0); err != nil {
		return schema.Problems{{Key: "match", Message: err.Error()}}
	}
	return a.check(a.Name)
}

// probe makes one request, and says what is wrong with the answer.
func (a *queryArgs) probe(ctx context.Context, env *state.Env) error {
	got, err := a.send(ctx, a.Name)
	if err != nil {
		return err
	}
	statusFits, statusErr := a.wantedStatus.Contains(strconv.Itoa(got.status))
	bodyFits, bodyErr := a.wantedBody.Contains(got.body)
	switch {
	case statusErr != nil || bodyErr != nil:
		return cmp.Or(statusErr, bodyErr)
	case !statusFits:
		return fmt.Errorf("status %d, not one of %v: %s", got.status, a.Status, excerpt(env, got.body))
	case !bodyFits:
		return fmt.Errorf("status %d, but the body does not match: %s", got.status, excerpt(env, got.body))
	}
	return nil
}

// excerpt masks before it cuts, since part of a secret would not be recognised.
func excerpt(env *state.Env, body string) string {
	const limit = 500
	body = strings.TrimSpace(env.Redactor().Text(body))
	if len(body) > limit {
		return strings.ToValidUTF8(body[:limit], "") + "..."
	}
	return body
}

func (a *queryArgs) succeeded() *state.Plan {
	return state.Unchanged("%s answers as expected", a.Name)
}

type onceArgs struct {
	queryArgs
	WaitFor time.Duration `arg:"wait_for" doc:"Repeat the request for up to this long."`
}

// query leaves a failure to Apply, so that test mode, where the server may not run yet, does not fail.
func query(ctx context.Context, env *state.Env, a *onceArgs) (*state.Plan, error) {
	if a.WaitFor > 0 {
		return waitForQuery(ctx, env, &waitArgs{queryArgs: a.queryArgs, WaitFor: a.WaitFor})
	}
	var seen error
	if a.onlyLooks() {
		if seen = a.probe(ctx, env); seen == nil {
			return a.succeeded(), nil
		}
	}
	return &state.Plan{Comment: "Query of " + a.Name, Apply: func(ctx context.Context) error {
		if !a.onlyLooks() {
			seen = a.probe(ctx, env)
		}
		if seen != nil {
			return fmt.Errorf("%s: %w", a.Name, seen)
		}
		return nil
	}}, nil
}
