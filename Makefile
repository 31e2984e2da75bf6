# The everyday commands. Each first installs what is missing; CMake does the building.
BUILD ?= build
PREFIX ?= /usr/local
CORES := $(shell nproc)
# Tests spend half of their time waiting.
CTEST = ctest --test-dir "$(BUILD)" -j $$((2 * $(CORES))) --output-on-failure --no-tests=error \
  --output-junit "$(abspath $(BUILD))/tests.xml" $(CTEST_FLAGS)
SUMMARISE_TESTS = node scripts/test-summary.mjs "$(BUILD)" --list
FILE ?= examples/hello.js
# The shell reads the name from its environment, where no character of it needs quoting.
export EDDY_FILE := $(value FILE)
unexport FILE
export PATH := $(CURDIR)/.deps/node/bin:$(PATH)

# CMake would go on with the compiler that it first found, and with what it learnt about that one.
define forget_other_compiler
cache="$(BUILD)/CMakeCache.txt"; \
if [ -e "$$cache" ] && [ "$$(sed -n 's/^EDDY_FIRST_CC:INTERNAL=//p' "$$cache")" != "$$CC" ]; then \
  echo "eddy: CC has changed, so $(BUILD) is configured afresh" >&2; \
  cmake --build "$(BUILD)" --target clean >/dev/null 2>&1; \
  rm -rf "$$cache" "$(BUILD)/CMakeFiles"; \
fi
endef

# $(call build,NEED,CMAKE OPTIONS,BUILD OPTIONS), with standard output left to the user's program.
define build
@scripts/setup $(1)
@$(forget_other_compiler)
@cmake -B "$(BUILD)" $$([ -e "$(BUILD)/CMakeCache.txt" ] || echo -G Ninja) --log-level=WARNING $(2) $(CMAKE_FLAGS) >/dev/null
@cmake --build "$(BUILD)" -j $(CORES) $(3) >&2
endef

.PHONY: all core run test coverage bench lint install deb clean
.NOTPARALLEL:

all:
	$(call build,build,-DEDDY_CORE_ONLY=OFF)
	@cat "$(BUILD)/summary.txt" >&2

core:
	$(call build,core,-DEDDY_CORE_ONLY=ON)
	@cat "$(BUILD)/summary.txt" >&2

run:
	$(call build,javascript,-DEDDY_CORE_ONLY=OFF,--target eddy-cli)
	@"$(BUILD)/eddy" run "$$EDDY_FILE"

test:
	$(call build,test,-DEDDY_CORE_ONLY=OFF -DEDDY_TESTS=ON)
	@cat "$(BUILD)/summary.txt" >&2
	@$(CTEST)
	@$(SUMMARISE_TESTS)

# Above libeddy the backend makes no difference to what runs, so one will do.
coverage: BUILD = build-coverage
coverage:
	$(call build,test,-DEDDY_TESTS=ON -DEDDY_COVERAGE=ON -DCMAKE_BUILD_TYPE=Debug)
	@node scripts/coverage.mjs "$(BUILD)" --clear
	@$(CTEST) -E '^(examples|web|fetch|jobs|js)-.*epoll$$' -LE docs
	@$(SUMMARISE_TESTS)
	@node scripts/coverage.mjs "$(BUILD)"

bench:
	@EDDY_BUILD="$(BUILD)" bench/run

lint:
	@EDDY_BUILD="$(BUILD)" scripts/lint

# Keeps the choice of `make` or `make core`, after which `sudo make install` compiles nothing.
install: $(if $(wildcard $(BUILD)/CMakeCache.txt),,all)
	@cmake --build "$(BUILD)" -j $(CORES) >&2
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

deb: all
	@scripts/setup apt:dpkg-dev apt:file
	@cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)"
