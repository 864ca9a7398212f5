VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X github.com/hakube/hakube/pkg/internal/version.release=$(VERSION)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=HKLAB_DIR,HKLAB_CACHE,HK_BIN env "PATH=$$PATH")
FUZZTIME ?= 20s
export CGO_ENABLED := 0

.PHONY: build test e2e-build e2e e2e-long lab-tools demo lint generate race fuzz bench

build:
	go build -ldflags '$(LDFLAGS)' -o bin/hkmaster ./cmd/master
	go build -ldflags '$(LDFLAGS)' -o bin/hkminion ./cmd/minion
	go build -ldflags '$(LDFLAGS)' -o bin/hklab ./cmd/lab

# The tests run the binaries, which Go's test cache cannot see change.
test: build
	HK_BIN=$(CURDIR)/bin go test -count=1 ./...

lab-tools: build
	$(SUDO) deploy/lab/install-tools
	$(SUDO) bin/hklab prepare

e2e-build: build
	go build -ldflags '-s -w' -o bin/hktraffic ./test/traffic
	go test -c -tags e2e -o bin/e2e.test ./test/e2e

e2e: lab-tools e2e-build
	cd test/e2e && $(SUDO) ../../bin/e2e.test -test.v -test.timeout 40m $(if $(RUN),-test.run '$(RUN)')

e2e-long: lab-tools e2e-build
	go test -c -tags e2e,long -o bin/e2e-long.test ./test/e2e
	cd test/e2e && $(SUDO) ../../bin/e2e-long.test -test.v -test.timeout 4h -test.run '$(or $(RUN),^TestLong)'

demo: lab-tools
	$(SUDO) bin/hklab up --masters 3 --workers 2
	$(SUDO) bin/hklab exec admin -- hkmaster orch run kubernetes
	$(SUDO) bin/hklab kubectl get nodes -o wide
	@echo 'The cluster is yours: try "bin/hklab kubectl get pods -A". "bin/hklab down" removes it.'

lint:
	go build ./...
	go vet -tags e2e,long ./...
	golangci-lint run
	buf lint
	buf format --diff --exit-code
	@fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && buf generate --output "$$fresh" && \
		for file in $$(cd "$$fresh" && find . -type f); do diff -u "$$file" "$$fresh/$$file" || exit 1; done
	go mod tidy -diff

generate:
	buf generate
	go test ./pkg/module -run TestReference -update

race:
	CGO_ENABLED=1 go test -race -count=1 ./...

fuzz:
	@grep -rHoE --include='*_test.go' '^func Fuzz[A-Za-z0-9_]+' pkg | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

bench: lab-tools
	go test -c -tags e2e -o bin/bench.test ./test/bench
	cd test/bench && $(SUDO) ../../bin/bench.test -test.run '^$$' -test.bench 'Bootstrap|SecondRun|Update' -test.benchtime 1x -test.count 5 -test.timeout 60m
	HK_BIN=$(CURDIR)/bin go test ./test/bench -run '^$$' -bench 'Ping|Fetch' -benchtime 20x -count 5
	HK_BIN=$(CURDIR)/bin go test ./test/bench -run '^$$' -bench States -benchtime 1x -count 3
