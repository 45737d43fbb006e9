VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
export LEDGERLAB_POSTGRES_IMAGE ?= safeledger-postgres:local

PROGRAMS := safeledger walletsim ledgerlab
PEERS := cmd/bench/peers
TOOLS := $(CURDIR)/bin/tools
BUILD = CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)'

# Every statement of these packages must run in the gate. Go counts nothing unless the main package is listed too.
DECIDING := payment authorize followup wallet resilience outbox api
COVERED := $(shell printf './service/%s,' $(DECIDING))./cmd/ledgerlab

# These packages' tests would spend minutes on simulations under the race detector. The tests of chaos/search
# and cmd/example-adapter run the simulator and the contract check under it, and service/ledger/postgres the store.
WITHOUT_RACE := $(addprefix safeledger/,chaos/sim chaos/gate chaos/mutants/generated cmd/ledgerlab invariants/contract reports/whatif service/ledger/ledgertest)
# This package runs several whole worlds at once, which starve beside another package's tests.
ALONE := safeledger/chaos/live
# An archive has the manual and the files that it links to.
MANUAL := README.md docs service/deploy/alerts.yaml $(wildcard service/api/spec/*.yaml) walletsim/example_test.go cmd/example-adapter
TEST_ARGS = $(filter-out -rapid.seed=%,$(ARGS))

.PHONY: help build covered test lint generate chaos gate mutants contract exposure sandbox postgres postgres-image bench install dist

help: ## List the targets. ARGS='...' adds flags to those that run a command.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' Makefile

build: ## Build static binaries into bin/.
	$(BUILD) -o bin/ $(PROGRAMS:%=./cmd/%)

covered: ## Build bin/ledgerlab-covered, which also measures which of the service's lines run.
	$(BUILD) -cover -covermode=atomic -coverpkg=$(COVERED) -o bin/ledgerlab-covered ./cmd/ledgerlab

# No cached results: Go cannot see that a test depends on the binaries that it builds.
# Only some packages know the flag -rapid.seed, so it reaches them as a variable.
test: export RAPID_SEED := $(or $(patsubst -rapid.seed=%,%,$(filter -rapid.seed=%,$(ARGS))),$(RAPID_SEED),1)
test: postgres ## Run every test, all but a few long ones with the race detector.
	go test -count=1 $(TEST_ARGS) $(WITHOUT_RACE)
	CGO_ENABLED=1 go test -race -count=1 $(TEST_ARGS) $(filter-out $(WITHOUT_RACE) $(ALONE),$(shell go list ./...))
	CGO_ENABLED=1 go test -race -count=1 $(TEST_ARGS) $(ALONE)

lint: $(TOOLS)/golangci-lint ## Check formatting, common mistakes and import directions.
	$< run --allow-serial-runners ./...
	cd $(PEERS) && $< run --allow-serial-runners ./...

generate: $(TOOLS)/ogen ## Regenerate code from the OpenAPI files.
	PATH="$(TOOLS):$$PATH" go generate ./...

chaos: build postgres ## Run the real service through real faults and judge the money.
	bin/ledgerlab chaos --out out/chaos $(ARGS)

# A covered program prints a warning unless GOCOVERDIR names a folder. The gate does not read what goes there.
gate: build covered postgres ## Give one verdict on a release.
	@rm -rf bin/coverage && mkdir bin/coverage
	GOCOVERDIR=bin/coverage bin/ledgerlab-covered gate --out out/gate $(ARGS)

mutants: build postgres ## Show that the harness catches every planted bug.
	bin/ledgerlab mutants --out out/mutants $(ARGS)

contract: build ## Check the simulated wallet against the wallet contract.
	.ci/contract --out out/contract $(ARGS)

exposure: build ## Report what stand-in risks during a wallet outage.
	bin/ledgerlab exposure standin-outage --out out/exposure $(ARGS)

sandbox: build postgres ## Start a database, a wallet and the service to try a till against.
	bin/ledgerlab sandbox $(ARGS)

bench: build postgres ## Measure the service beside its peers; ARGS=--help lists the measurements.
	cd $(PEERS) && $(BUILD) -o $(CURDIR)/bin/bench-peers .
	$(BUILD) -o bin/ ./cmd/bench
	bin/bench $(ARGS)

postgres-image: ## Build the docker world's PostgreSQL image from Debian's packages.
	@.ci/postgres-image $(LEDGERLAB_POSTGRES_IMAGE)

install: build ## Copy the binaries to PREFIX/bin: ~/.local, or /usr/local for root.
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(PROGRAMS:%=bin/%) "$(DESTDIR)$(PREFIX)/bin"

dist: ## Write archives for Linux and macOS, and their checksums, into dist/.
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=safeledger-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -trimpath -o dist/$$name/ $(PROGRAMS:%=./cmd/%); \
		tar -cf - $(MANUAL) | tar -C dist/$$name -xf -; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS

postgres:
	@.ci/need-postgres $(LEDGERLAB_POSTGRES_IMAGE)

$(TOOLS)/golangci-lint:
	GOBIN="$(TOOLS)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(TOOLS)/ogen:
	GOBIN="$(TOOLS)" go install github.com/ogen-go/ogen/cmd/ogen@v1.25.0
