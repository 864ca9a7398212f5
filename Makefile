# The test for .git keeps an unpacked copy from taking the version of a repository around it.
ifndef VERSION
VERSION := $(shell test -e .git && git describe --tags --always --dirty 2>/dev/null || echo devel)
endif
SOURCE_DATE_EPOCH ?= $(shell test -e .git && git log -1 --format=%ct 2>/dev/null || date +%s)
LDFLAGS := -s -w -X github.com/hakube/hakube/pkg/internal/version.release=$(VERSION)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=HKLAB_DIR,HKLAB_CACHE,HK_BIN env "PATH=$$PATH")
FUZZTIME ?= 20s
# How often "make bench" takes each figure of its table.
ROUNDS ?= 3
TAGS := e2e,long,chaos,soak,browser,terraform
PREFIX ?= /usr/local
# What "make install" and "make uninstall" act on.
PROGRAMS ?= hkmaster hkminion
# The architectures of "make dist", and of the minions that an installed master can hand out.
ARCHS ?= amd64 arm64
MINION_ARCHS ?= $(shell go env GOARCH)
DIST ?= dist
STAGE := bin/stage
export CGO_ENABLED := 0
# Every go command gets it, so that all share one build cache.
export GOFLAGS := $(filter-out -trimpath,$(or $(GOFLAGS),$(shell go env GOFLAGS 2>/dev/null))) -trimpath

.PHONY: all build install uninstall dist test e2e-build e2e e2e-long chaos soak browser terraform lab-tools demo lint generate race fuzz bench

# manuals FOLDER runs here, whatever the programs are built for.
manuals = GOOS= GOARCH= SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) go run -ldflags '$(LDFLAGS)' ./deploy/packages/manuals $(1)
# minions ARCHS FOLDER
minions = for arch in $(1); do GOOS=linux GOARCH=$$arch go build -ldflags '$(LDFLAGS)' -o $(2)/hkminion-$$arch ./cmd/minion || exit 1; done

# measure SUDO PATTERN TIMES ROUNDS
measure = cd test/bench && HK_BIN=$(CURDIR)/bin $(1) ../../bin/bench.test -test.run '^$$' -test.bench '$(2)' -test.benchtime $(3) -test.count $(4) \
	>>../../bin/bench.txt || { tail -n 50 ../../bin/bench.txt; exit 1; }

# All that "make install" needs.
all: build
	rm -rf $(STAGE)
	$(call manuals,$(STAGE)/share)
	$(call minions,$(MINION_ARCHS),$(STAGE))
	cp bin/hkmaster bin/hkminion $(STAGE)

build:
	go build -ldflags '$(LDFLAGS)' -o bin/hkmaster ./cmd/master
	go build -ldflags '$(LDFLAGS)' -o bin/hkminion ./cmd/minion
	go build -ldflags '$(LDFLAGS)' -o bin/hklab ./cmd/lab

# Root may have no Go, and under sudo would leave its own files in the checkout.
install: $(if $(and $(shell command -v go),$(if $(SUDO_USER),$(if $(wildcard $(STAGE)/hkmaster),,unbuilt),own)),all)
	@cmp -s bin/hkmaster $(STAGE)/hkmaster && cmp -s bin/hkminion $(STAGE)/hkminion || \
		{ echo 'run "make" first, as a user who has Go' >&2; exit 1; }
	PREFIX='$(PREFIX)' deploy/packages/lay-out install $(STAGE) $(PROGRAMS)

uninstall:
	PREFIX='$(PREFIX)' deploy/packages/lay-out uninstall $(STAGE) $(PROGRAMS)

dist:
	mkdir -p bin '$(DIST)'
	cd '$(DIST)' && rm -f SHA256SUMS hkmaster[-_]* hkminion[-_]*
	stage=$$(mktemp -d bin/dist.XXXXXX) && trap 'rm -r $$stage' EXIT && $(call manuals,$$stage/share) && \
	$(call minions,$(ARCHS),$$stage) && for arch in $(ARCHS); do \
		GOOS=linux GOARCH=$$arch go build -ldflags '$(LDFLAGS)' -o $$stage/hkmaster ./cmd/master && cp $$stage/hkminion-$$arch $$stage/hkminion && \
		VERSION='$(VERSION)' SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) deploy/packages/package $$stage $$arch '$(DIST)' || exit 1; \
	done
	cd '$(DIST)' && sha256sum hkmaster[-_]* hkminion[-_]* >SHA256SUMS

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

chaos: lab-tools e2e-build
	go test -c -tags e2e,long,chaos -o bin/chaos.test ./test/e2e
	cd test/e2e && $(SUDO) env $(if $(SEED),HK_CHAOS_SEED='$(SEED)') $(if $(SCHEDULES),HK_CHAOS_SCHEDULES='$(SCHEDULES)') \
		../../bin/chaos.test -test.v -test.timeout 4h -test.run '$(or $(RUN),^TestChaos)'

soak: build
	HK_BIN=$(CURDIR)/bin go test -count=1 -tags soak -run TestSoak -timeout 0 -v ./test/bench

browser: build
	command -v chromium >/dev/null || $(SUDO) sh -c 'apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends chromium'
	HK_BIN=$(CURDIR)/bin go test -count=1 -tags browser ./test/browser

terraform:
	tools=$$(deploy/terraform/install-tools) && PATH="$$tools/bin:$$PATH" HK_PROVIDERS="$${HK_PROVIDERS:-$$tools/providers}" \
		go test -count=1 -tags terraform -v ./test/terraform

demo: lab-tools
	$(SUDO) bin/hklab up --masters 3 --workers 2
	$(SUDO) bin/hklab exec admin -- hkmaster orch run kubernetes
	$(SUDO) bin/hklab kubectl get nodes -o wide
	@echo 'The cluster is yours: try "bin/hklab kubectl get pods -A". "bin/hklab down" removes it.'

lint:
	go build ./...
	go vet -tags $(TAGS) ./...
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
	@grep -rHoE --include='*_test.go' '^func Fuzz[A-Za-z0-9_]+' pkg test | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

# A pipe would hide a failure, so the results go to the file first.
bench: lab-tools
	go test -c -tags e2e -o bin/bench.test ./test/bench
	rm -f bin/bench.txt
	$(call measure,$(SUDO),Bootstrap|SecondRun,1x,$(ROUNDS))
	$(call measure,$(SUDO),Update,1x,1)
	$(call measure,,Ping30|Step|Idle|Fleet,1x,$(ROUNDS))
	$(call measure,,Transfers|ExternalBus|States,1x,1)
	$(call measure,,Fetch,20x,$(ROUNDS))
	go test -run '^$$' -bench 'Growth|Render|Search' -count $(ROUNDS) ./pkg/kube ./pkg/master ./test/states >>bin/bench.txt
	grep '^Benchmark.* ' bin/bench.txt
	go run ./test/bench/table <bin/bench.txt
