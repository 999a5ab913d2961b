# Building needs only Go and a C compiler. The other targets install what they
# lack into .tools: npm packages with npm, programs from conda-forge with
# micromamba, and Chromium, curl and jq from the system's packages.

TOOLS := $(CURDIR)/.tools
NODE := static/tooling/node_modules
SHELL := /bin/bash
export PATH := $(TOOLS)/lint/bin:$(TOOLS)/seaweedfs/bin:$(PATH)

.PHONY: build quick test compat released check lint race generate generated echarts script bench spark chromium shell-tools

build:
	go build -o curvehouse ./cmd/curvehouse

# The tests that need only Go. Under -short, a test skips itself if it is slow or needs a browser,
# an S3 server, curl or real results. Some packages mostly wait, so more run at once than there are cores.
quick:
	go test -short -count=1 -p 6 ./...

# Everything but the race detector. Set CURVEHOUSE_REAL_DATA to test on real results too.
test: lint generated check

# No cached results: Go cannot see that the browser tests depend on the binary they build.
check: chromium shell-tools $(NODE) $(TOOLS)/seaweedfs
	go test -count=1 ./...

# Whatever worked with the last release must still work. See testdata/released/README.md.
compat:
	@$(call run_tests,TestReleasedGoAPI TestReleasedSurface TestReleasedFlagsComeFromTheEnvironment,-tags compat ./cmd/curvehouse)
	@$(call run_tests,TestRecordedAnswers,./server)

# go test alone would pass if no test had the name. A skip is shown, and fails in CI.
run_tests = out=$$(go test -count=1 -v -run "^($$(tr ' ' '|' <<<'$(1)'))$$" $(2) 2>&1); status=$$?; \
	grep -v '^=== \|^ *--- PASS: .*/' <<<"$$out"; \
	test $$status = 0 && test $$(grep -c '^--- ' <<<"$$out") = $(words $(1)) && { test -z "$$CI" || ! grep -q '^ *--- SKIP' <<<"$$out"; }

# Records what the commit RELEASE offers, for compat to hold later versions to.
released:
	@test -n "$(RELEASE)" || { echo "Name the released commit: make released RELEASE=<commit>"; exit 1; }
	@set -eo pipefail; source=$$(mktemp -d); trap 'rm -rf $$source' EXIT; \
	git archive $(RELEASE) | tar -x -C $$source; \
	go test -count=1 -timeout 30m -tags compat -run '^TestReleased' ./cmd/curvehouse -release $$source; \
	git rev-parse $(RELEASE)^{commit} > testdata/released/commit

# The browser tests drive a separate binary, so the detector would see nothing in them.
race: shell-tools $(TOOLS)/seaweedfs
	go test -race $$(go list ./... | grep -v /browsertest)

lint: $(TOOLS)/lint $(NODE)
	go vet -tags spark,compat ./...
	golangci-lint run --build-tags spark,compat ./...
	actionlint docs/examples/*.yml
	$(NODE)/.bin/tsc --checkJs -p static/tooling
	cd static && tooling/node_modules/.bin/eslint -c tooling/eslint.config.js .

generate: echarts script
	go tool templ fmt views
	go tool templ generate -path views

generated: $(NODE)
	@sums() { cksum views/* static/*.js static/vendor/*; }; before=$$(sums); $(MAKE) --no-print-directory generate && \
	diff <(echo "$$before") <(sums) || { echo "Generated files were out of date; commit the new ones."; exit 1; }

# The banner has Chromium compile ECharts while it downloads, and not at the first
# chart. It comes in two halves so that two threads can.
echarts: $(NODE)
	cd static/tooling && node_modules/.bin/esbuild echarts.js core.js --bundle --splitting --chunk-names=echarts-core --minify \
		--format=esm --legal-comments=none --banner:js='//# allFunctionsCalledOnLoad' --log-level=warning \
		--define:process.env.NODE_ENV='"production"' --outdir=../vendor
	rm static/vendor/core.js
	cat $(NODE)/echarts/NOTICE $(NODE)/echarts/LICENSE $(NODE)/echarts/licenses/* $(NODE)/zrender/LICENSE > static/vendor/LICENSE.txt
	go run ./static/internal/precompress static/vendor/*.js

# Our modules as one file, since each request adds to a cold load. Only pages of evidence load the second.
script: $(NODE)
	cd static && for entry in app evidence; do tooling/node_modules/.bin/esbuild --bundle --format=esm --log-level=warning \
		--external:'./vendor/*' --external:'./evidence*' \
		--banner:js='// Generated from src/ by make generate. DO NOT EDIT.'$$'\n''//# allFunctionsCalledOnLoad' \
		--outfile=$$entry.js src/$$entry.js || exit; done

# Each figure is also given as a ratio to the last release, which is built from this clone's history.
RELEASED := $(TOOLS)/release-$(shell cut -c1-7 testdata/released/commit)/released

bench: chromium $(RELEASED)
	go run ./cmd/curvehouse/internal/bench -dir $(TOOLS)/bench -beside $(RELEASED) $(BENCH)

$(RELEASED):
	@set -eo pipefail; source=$$(mktemp -d); trap 'rm -rf $$source' EXIT; \
	git archive $$(cat testdata/released/commit) | tar -x -C $$source; \
	go build -C $$source -o $@ ./cmd/curvehouse

spark: $(TOOLS)/spark
	micromamba run -p $(TOOLS)/spark go test -count=1 -tags spark -run TestSpark ./cmd/curvehouse

$(NODE): static/tooling/package-lock.json
	cd static/tooling && npm ci --no-audit --no-fund --ignore-scripts
	touch $@

packages_lint := golangci-lint=2.12.2 actionlint
packages_seaweedfs := seaweedfs
packages_spark := pyspark=4.1.2 openjdk=17

$(TOOLS)/%:
	@command -v micromamba >/dev/null || { echo "Install micromamba; it fetches $(packages_$*)."; exit 1; }
	micromamba create -y -q -p $@ -c conda-forge $(packages_$*)

apt_install = { sudo=$$(test $$(id -u) = 0 || echo sudo); $$sudo apt-get update -qq && $$sudo apt-get install -y -qq $(1); }

chromium:
	@test -n "$$CHROMIUM" || command -v chromium chromium-browser google-chrome >/dev/null || $(call apt_install,chromium)

# The tests run the steps of the example workflow.
shell-tools:
	@command -v curl >/dev/null && command -v jq >/dev/null || $(call apt_install,curl jq)
