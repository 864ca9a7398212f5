package master

import (
	"fmt"
	"maps"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// The calls are taken from their declarations, so those of an extension count too.
func TestEveryServedCallIsInTheAccessTable(t *testing.T) {
	spare := maps.Clone(access)
	check := func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				name := service.Methods().Get(j).Name()
				method := fmt.Sprintf("/%s/%s", service.FullName(), name)
				if delete(spare, method); access[method].kind == unlisted {
					t.Errorf("%s is refused to all. Add to access.go:\n\tapi.%s_%s_FullMethodName: acts(\"its command\"),\n"+
						"or with reads if it changes nothing, with looks if it shows no secret either, or as forMinions", method, service.Name(), name)
				}
			}
		}
		return true
	}
	protoregistry.GlobalFiles.RangeFilesByPackage("hakube.v1", check)
	protoregistry.GlobalFiles.RangeFilesByPackage("grpc.health.v1", check)
	for method := range spare {
		t.Errorf("%s is in the table, but there is no such call", method)
	}
}
