# The everyday commands. Each first installs what is missing; CMake does the building.
BUILD ?= build
PREFIX ?= /usr/local
CORES := $(shell nproc)
FILE ?= examples/hello.js
# The shell reads the name from its environment, where no character of it needs quoting.
export EDDY_FILE := $(value FILE)
unexport FILE
export PATH := $(CURDIR)/.deps/node/bin:$(PATH)

# $(call build,NEED,CMAKE OPTIONS,BUILD OPTIONS), with standard output left to the user's program.
define build
@scripts/setup $(1)
@cmake -B "$(BUILD)" $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) --log-level=WARNING $(2) $(CMAKE_FLAGS) >/dev/null
@cmake --build "$(BUILD)" -j $(CORES) $(3) >&2
endef

.PHONY: all core run test bench lint install deb clean
.NOTPARALLEL:

all:
	$(call build,build,-DEDDY_CORE_ONLY=OFF)

core:
	$(call build,core,-DEDDY_CORE_ONLY=ON)

run:
	$(call build,build,-DEDDY_CORE_ONLY=OFF,--target eddy-cli)
	@"$(BUILD)/eddy" run "$$EDDY_FILE"

test:
	$(call build,test,-DEDDY_CORE_ONLY=OFF -DEDDY_TESTS=ON)
	@ctest --test-dir "$(BUILD)" -j $(CORES) --output-on-failure --no-tests=error $(CTEST_FLAGS)

bench:
	@EDDY_BUILD="$(BUILD)" bench/run

lint:
	@EDDY_BUILD="$(BUILD)" scripts/lint

# Installs what `make` or `make core` has built, so that `sudo make install` compiles nothing.
install: $(if $(wildcard $(BUILD)/CMakeCache.txt),,all)
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

deb: all
	@scripts/setup apt:dpkg-dev apt:file
	@cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)"
