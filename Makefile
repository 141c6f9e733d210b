VERSION ?= $(shell git describe --tags --always --dirty)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST    ?= dist
TAGS    := bench,conformance,mutation
# The README, the docs, and every other file that they link to.
LINK    := \]\([^):\#]+[\#)]
MANUAL   = LICENSE README.md docs $(shell (grep -ohE '$(LINK)' README.md; grep -ohE '$(LINK)' docs/*.md | sed -n 's|\.\./||p') | sed 's/^..//; s/.$$//')
PEERS   := $(patsubst %/package.json,%/node_modules,$(wildcard conformance/*/package.json))

.PHONY: help build test lint vet race smoke cards conformance mutants bench dist ci

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/buyer
	go build -o bin/ ./cmd/buyer

test: ## Run the tests, which need only Go
	go test ./...

lint: ## Run golangci-lint on all code and tests
	go tool -modfile=tools/go.mod golangci-lint run --build-tags $(TAGS) ./...

vet: ## Build and vet for Linux, macOS and Windows
	for os in linux darwin windows; do GOOS=$$os go build ./... && GOOS=$$os go vet -tags $(TAGS) ./... || exit; done

race: ## Run the race detector on the engine, the journal, the clients and the server; needs a C compiler
	go test -race -timeout 40m ./internal/payment/... ./internal/chain ./internal/gecko ./internal/server ./buyer

smoke: build ## Run the six cases on the sandbox; ARGS=--devnet runs them live
	bin/buyer smoke $(ARGS)

cards: build ## Play the failure cards; ARGS="--deck hostile" plays the other deck
	bin/buyer cards $(ARGS)

conformance: $(PEERS) ## Test against the real runtime, real clients and both ways to install; needs Node.js 20
	go test -count=1 -tags conformance ./conformance/...

mutants: ## List the conditions in the engine that no test depends on; takes half an hour
	go test -count=1 -timeout 3h -v -tags mutation ./conformance/mutation

bench: conformance/clients/node_modules conformance/x402/node_modules conformance/mpp/node_modules ## Measure against the speed targets, on Linux; ROWS="trips|verify" picks rows
	go test -C bench -tags bench -timeout 30m -run '(?i)($(ROWS))'

dist: ## Build static archives and their checksums in dist/
	set -e; for target in $(TARGETS); do \
		export CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/}; \
		name=buyer_$(VERSION)_$${GOOS}_$$GOARCH; binary="$(DIST)/buyer$$(go env GOEXE)"; \
		case $$GOOS in windows) format=zip;; *) format=tar.gz;; esac; \
		go build -trimpath -ldflags '-s -w -X main.stamp=$(VERSION)' -o "$$binary" ./cmd/buyer; \
		git -c tar.umask=022 archive --prefix=$$name/ --add-file="$$binary" -o "$(DIST)/$$name.$$format" HEAD $(MANUAL); \
		rm "$$binary"; \
	done
	cd "$(DIST)" && sha256sum buyer_$(VERSION)_* > SHA256SUMS

ci: vet lint test race conformance ## Run every check but the benchmarks

%/node_modules: %/package-lock.json
	npm ci --prefix $* --no-audit --no-fund
