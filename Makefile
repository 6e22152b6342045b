PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -X github.com/openswarm/openswarm/internal/cli.version=$(VERSION)

GOLANGCI_VERSION := v2.12.2
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)
NFPM_VERSION := v2.47.0
NFPM := .tools/nfpm-$(NFPM_VERSION)
AXE := tools/axe/node_modules/.package-lock.json

# The end-to-end tests build the programs themselves, which Go's test cache cannot see.
# `make lint` runs vet, which `go test` would otherwise repeat for each set of flags.
GO_TEST := go test -count=1 -timeout=15m -vet=off
# SQLite is C that was translated to Go, which the race detector would make four times as slow.
# A package with generic code cannot be left out so: others would share its copies, and report false races.
RACE := -race '-gcflags=modernc.org/sqlite/lib=-race=false -d=checkptr=0'
# UNRACED are the packages whose tests are the slowest with it.
UNRACED := /(e2e|cilog|guard|conformance|workspace|bundle)$$
# RACE_E2E names the end-to-end tests that run again with it: those in which most goes on at once. "." is all.
RACE_E2E ?= FromLinearIssue|OneConcurrencyLimit|AWholeDay|ADiamond|GoesThroughRedCI|WebhooksAlone|SIGHUP|FourAgents|StreamsGoOn
# AGENT_TESTS narrows test-agents to the tests whose names match, and AGENTS the programs that it installs.
AGENT_TESTS ?= Real
# PACKAGE_TESTS narrows test-packages likewise.
PACKAGE_TESTS ?= Real
# BROWSER_TESTS narrows test-browser.
BROWSER_TESTS ?= Browser
# POSTGRES_TESTS narrows test-postgres.
POSTGRES_TESTS ?= .
# GITEA_TESTS narrows test-gitea.
GITEA_TESTS ?= Gitea
# SOAK_TESTS narrows soak, to SoakOnSQLite or SoakOnThreeNodes.
SOAK_TESTS ?= Soak
SOAK_TASKS ?= 1000
SOAK_SEED ?= 1
UNSHARE = unshare --mount $(if $(filter 0,$(shell id -u)),,--map-current-user --keep-caps)

.PHONY: check build build-darwin install dist test-install test test-agents test-packages test-postgres test-gitea test-browser soak fixture screenshot lint generate bench

build:
	go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

install: build
	tools/dist/lay-out '$(DESTDIR)$(PREFIX)'

# A tarball, a .deb and their checksums, for this machine's architecture.
dist: build $(NFPM)
	tools/dist/pack '$(VERSION)' $(NFPM)

# Installs the .deb, the tarball and a clone of HEAD in a scratch folder, and uses each as an ordinary user.
test-install: dist
	tools/dist/try '$(VERSION)'

# The quick form: lint, and the packages' own tests. Go runs only those that a change can have affected.
check: lint
	go test $$(go list ./... | grep -v '/e2e$$')

# Needs only Go, git and a C compiler.
test:
	$(GO_TEST) $(RACE) $$(go list ./... | grep -Ev '$(UNRACED)')
	$(GO_TEST) -parallel=5 $$(go list ./... | grep -E '$(UNRACED)')
	$(GO_TEST) $(RACE) -parallel=4 -run '$(RACE_E2E)' ./e2e
	CGO_ENABLED=0 $(GO_TEST) -run WithoutCgo ./internal/registry

# The real agent programs, cut off from the network and from your credentials.
test-agents:
	tools/agents/isolated $(GO_TEST) -timeout=60m -tags agents -run '$(AGENT_TESTS)' ./internal/runtimes/... ./e2e

# The Code Registry against Python's and TypeScript's own resolvers, on packages from Debian and npm.
test-packages:
	$(GO_TEST) -tags packages -v -run '$(PACKAGE_TESTS)' ./internal/registry

# The tests of all that uses the database, on a PostgreSQL server of their own, and those of several machines.
test-postgres:
	tools/postgres/with-server $(GO_TEST) -timeout=40m -tags postgres -parallel=5 -run '$(POSTGRES_TESTS)' ./internal/store ./internal/queue ./internal/engine/... ./internal/outbox ./internal/janitor ./internal/repowork ./internal/tracker ./e2e

# Both adapters of Gitea, and the daemon's whole job, on a real server of their own.
test-gitea:
	tools/gitea/with-server $(GO_TEST) -tags gitea -parallel=4 -run '$(GITEA_TESTS)' ./internal/codehost/gitea ./internal/tracker/gitea ./e2e

# Tasks of every kind under random faults, on SQLite and on three nodes. It mounts small disks in a namespace of its own.
soak:
	tools/postgres/with-server $(GO_TEST) -timeout=2h -tags soak -v -run '$(SOAK_TESTS)' -exec '$(UNSHARE)' ./e2e -soak.tasks=$(SOAK_TASKS) -soak.seed=$(SOAK_SEED)

# Stores this build's databases as those of the release RELEASE. Its namespaces keep this machine's paths and name out of them.
fixture:
	test -n '$(RELEASE)'
	tools/postgres/with-server $(GO_TEST) -tags fixture -run MakeFixture -exec '$(UNSHARE) --uts' ./e2e -fixture.release='$(RELEASE)'

# The dashboard in Chromium, which must be installed.
test-browser: $(AXE)
	$(GO_TEST) -tags browser -run '$(BROWSER_TESTS)' ./e2e

$(AXE): tools/axe/package-lock.json
	npm ci --prefix tools/axe --ignore-scripts --no-audit --no-fund

# The README's picture. With SCREENSHOTS=DIR, every page in every look goes there too.
screenshot: $(AXE)
	SCREENSHOT='$(CURDIR)/docs/dashboard.png' SCREENSHOTS='$(SCREENSHOTS)' $(GO_TEST) -tags browser -run EveryPage ./e2e

# The linter's cache holds findings under the paths of the checkout that filled it, so each checkout needs its own.
lint: export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache
lint: $(GOLANGCI)
	go mod tidy -diff
	go vet ./...
	$(GOLANGCI) run --build-tags agents,browser,fixture,gitea,packages,postgres,soak ./...

# Shows that it compiles for macOS. Unoptimised, which is quicker.
build-darwin:
	CGO_ENABLED=0 GOOS=darwin go build '-gcflags=all=-N -l -dwarf=false' ./...

generate:
	go generate ./...

bench:
	go test -run '^$$' -bench Decide ./pkg/runner
	go test -run '^$$' -bench FirstByte -benchtime 1000x ./internal/modelgateway
	go test -run '^$$' -bench 'Run|Start|Steps|Webhook|MCP' -benchtime 40x ./e2e
	go test -run '^$$' -bench Command -benchtime 300x ./e2e
	go test -run '^$$' -bench 'Idle|Flood|Pass|LongLog' -benchtime 1x ./e2e
	go test -run '^$$' -bench Ready -benchtime 15x ./e2e
	tools/postgres/with-server go test -timeout=1h -run '^$$' -bench 'Backlog|Nodes' -benchtime 1x ./e2e
	tools/postgres/with-server go test -run '^$$' -bench Takeover -benchtime 5x ./e2e
	go test -run '^$$' -bench Overhead -benchtime 100x ./internal/sandbox
	go test -run '^$$' -bench Worktree -benchtime 5x ./e2e
	go test -run '^$$' -bench Registry -benchtime 15x ./e2e
	go test -run '^$$' -bench 'Dashboard|Viewers' -benchtime 15x ./e2e
	go test -run '^$$' -tags browser -bench Browser -benchtime 30x ./e2e
	go test -run '^$$' -bench Chat -benchtime 40x ./e2e
	go test -run '^$$' -bench Excerpt -benchtime 3x ./internal/cilog

$(GOLANGCI):
	GOBIN='$(CURDIR)/.tools' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv .tools/golangci-lint $@

$(NFPM):
	GOBIN='$(CURDIR)/.tools' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
	mv .tools/nfpm $@
