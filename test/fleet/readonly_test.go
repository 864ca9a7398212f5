package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/hktest"
)

// unmarked is a secret that the master has no way to know for one.
const unmarked = "unmarked-7c41e9"

// spreadMarker puts a secret of pillar into a state, a failing command, a return, a grain and a job's arguments.
func spreadMarker(m *hktest.Master, secret string) {
	writePillar(m, "db_password: "+secret+"\nplain: "+unmarked)
	m.Write("states/leak.sls", `
$DIR/written:
  file.managed:
    - contents: {{ pillar.db_password }} {{ pillar.plain }}
echo {{ pillar.db_password }} {{ pillar.plain }} {{ pillar.given }}; exit 1:
  cmd.run: []
`)
	m.Write("states/orch/spread.sls", step("items", "salt.function", []string{"name: pillar.items"})+apply("leak"))
	m.Run("orch", "run", "spread", "--pillar", `{"given": "`+unmarked+`", "api_token": "only-once-42"}`).Exits(1, unmarked)
	m.Must("run", "a", "pillar.items").Exits(0, secret)
	m.Run("run", "I@db_password:"+secret, "cmd.run", "echo "+secret+" "+unmarked+"; exit 1", "env={A: "+secret+"}").Exits(1, secret)
}

func declaredCalls() (calls []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("hakube.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j, methods := 0, file.Services().Get(i).Methods(); j < methods.Len(); j++ {
				calls = append(calls, methods.Get(j))
			}
		}
		return true
	})
	return calls
}

// filled sets every text of a request, and every flag.
func filled(kind protoreflect.MessageDescriptor, text string, flag bool) *dynamicpb.Message {
	request := dynamicpb.NewMessage(kind)
	for i := range kind.Fields().Len() {
		switch field := kind.Fields().Get(i); {
		case field.IsList() || field.IsMap() || field.Name() == "type" || field.Name() == "after":
		case field.Kind() == protoreflect.StringKind:
			request.Set(field, protoreflect.ValueOfString(text))
		case field.Kind() == protoreflect.BoolKind:
			request.Set(field, protoreflect.ValueOfBool(flag))
		case field.Kind() == protoreflect.MessageKind:
			request.Set(field, protoreflect.ValueOfMessage(filled(field.Message(), text, flag)))
		}
	}
	return request
}

// answers gives all that a call sends back, as bytes on the wire.
func answers(ctx context.Context, conn *grpc.ClientConn, call protoreflect.MethodDescriptor, request proto.Message) (all string, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, fmt.Sprintf("/%s/%s", call.Parent().FullName(), call.Name())))
	_ = stream.SendMsg(request) // RecvMsg gives the error
	if header, _ := stream.Header(); header != nil && call.Name() == "Events" {
		return "", nil // it has no end
	}
	for {
		response := dynamicpb.NewMessage(call.Output())
		if err := stream.RecvMsg(response); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all + err.Error(), err
		}
		all += string(must(proto.Marshal(response)))
	}
}

func TestAReadOnlyOperatorChangesNothingAndReadsNoSecret(t *testing.T) {
	const secret = "marker-5d90ab"
	m := start(t)
	m.NewMinion("a", "grains: {site_code: "+secret+"}").Serve("--token", m.Token()).Connected()
	awaitOutput(t, m, "minion show a", secret)
	viewer := addOperator(t, m, "viewer", "--read-only")
	events := viewer.start("events")
	spreadMarker(m, secret)
	m.Must("orch", "show").Exits(0, unmarked)
	holdings := func() (all string) {
		for _, what := range []string{"token", "orch", "job", "operator", "lock", "artifact", "snapshot"} {
			all += m.Must(what, "list", "--out", "json").Stdout
		}
		return all + m.Must("minion", "list").Stdout
	}
	before, conn := holdings(), viewer.dial()

	looks := regexp.MustCompile(`^(List|Get|Search|Describe)|Status$|^(WatchRun|Events|Audit|Recipient|Enrol)$`)
	answered := map[string]bool{}
	for _, call := range declaredCalls() {
		for _, text := range []string{"", "a", "1", "*"} {
			for _, flag := range []bool{false, true} {
				got, err := answers(t.Context(), conn, call, filled(call.Input(), text, flag))
				if answered[string(call.Name())] = answered[string(call.Name())] || err == nil; strings.Contains(got, secret) || strings.Contains(got, unmarked) {
					t.Errorf("%s shows a secret: %q", call.FullName(), got)
				}
				if code := status.Code(err); code != codes.PermissionDenied && code != codes.Unimplemented && !looks.MatchString(string(call.Name())) {
					t.Errorf("%s is not refused: %v", call.FullName(), err)
				}
			}
		}
	}
	for _, name := range []string{"Status", "GetMinion", "WatchRun", "ListJobs", "Audit", "GetInventory"} {
		equal(t, name+" has answered", answered[name], true)
	}
	equal(t, "what the master holds", holdings(), before)

	t.Run("no search confirms a guess", func(t *testing.T) {
		for _, target := range []string{"I@db_password:marker*", "G@site_code:marker*"} {
			found, _ := hakubev1.NewSearchServiceClient(conn).SearchMinions(t.Context(), &hakubev1.SearchMinionsRequest{Target: &hakubev1.Target{Expression: target}})
			equal(t, "matches of "+target, found.GetMatched(), 0)
		}
	})
	viewer.run("status").Exits(0, "1 of 1 connected")
	viewer.run("orch", "show").Exits(0, "leak", "withheld")
	viewer.run("status", "--drift").Exits(1, "read-only")
	viewer.run("run", "a", "test.ping").Exits(1, `the operator viewer is read-only, and may not use "run"`)
	if events.Kill(); strings.Contains(events.Wait().Text(), secret) || strings.Contains(events.Wait().Text(), unmarked) {
		t.Errorf("the events show a secret:\n%s", events.Wait().Text())
	}
}
