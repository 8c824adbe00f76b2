# Set-up and everyday commands. The build itself is CMake's.
BUILD ?= build
JOBS ?= $(shell nproc)
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp')

# $(call check,folder,CMake options,CTest options)
define check
cmake -S . -B $(1) -G Ninja -DTEFF_WERROR=ON $(2)
cmake --build $(1) -j $(JOBS)
ctest --test-dir $(1) -j $(JOBS) --output-on-failure --no-tests=error $(3)
endef

# Line numbers are all that a report needs, and full debug information makes the build much slower.
WITH_LINES = -DTEFF_BENCH=OFF -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g1 -DNDEBUG'
SANITIZED = -DTEFF_LLVM=OFF $(WITH_LINES)
sanitizer = -DCMAKE_C_FLAGS='-fsanitize=$(1) -fno-sanitize-recover=all'

.PHONY: demo test test-all test-clang test-address test-thread test-window test-aarch64 test-openmpi-5 test-oldest test-llvm-17 test-llvm-22 lint format packages test-packages

demo: packages
	cmake -S . -B $(BUILD)-demo -G Ninja -DBUILD_TESTING=OFF -DTEFF_BENCH=OFF
	cmake --build $(BUILD)-demo -j $(JOBS) --target heat
	$(BUILD)-demo/examples/bin/heat

test: test-packages
	$(call check,$(BUILD))

test-all: lint test-clang test-address test-thread test-window

# Vector code does not depend on the host's compiler, so one forced width is enough here.
test-clang: test-packages
	$(call check,$(BUILD)-clang,-DCMAKE_C_COMPILER=clang-19,-LE 'tools|serial' -E 'lanes-random\.[0-9]+-avx')

test-address test-thread: export TEFF_TEST_SMALL = 1

test-address: test-packages
	$(call check,$(BUILD)-address,$(SANITIZED) $(call sanitizer,address -fsanitize=undefined),-LE tools -E '(formula-fuzz|lanes-math)\.debug')

# The debug back end runs a launch on one thread, so these, its longest tests, cannot race.
ONE_THREAD = (algorithms|example-.*|formula-fuzz|graph-programs|lanes-.*|ranges|scatter|sorting|teams|views-property)\.debug
test-thread: test-packages
	$(call check,$(BUILD)-thread,$(SANITIZED) $(call sanitizer,thread),-LE tools -E '$(ONE_THREAD)')

# Launches wait only in a build with the compiler, so the window's tests get sanitized builds of their own.
WINDOW_TESTS = deferred-programs gpu-window observers time-loops
define check_window
cmake -S . -B $(BUILD)-window-$(1) -G Ninja $(WITH_LINES) $(call sanitizer,$(2))
cmake --build $(BUILD)-window-$(1) -j $(JOBS) --target tests/emulator/all $(WINDOW_TESTS:%=test-%)
ctest --test-dir $(BUILD)-window-$(1) -j $(JOBS) --output-on-failure --no-tests=error \
  -R '^($(subst $() ,|,$(WINDOW_TESTS)))\.$(3)$$'
endef

test-window: export TEFF_TEST_SMALL = 1
test-window: test-packages
	$(call check_window,address,address -fsanitize=undefined,(threads|emulated))
	$(call check_window,thread,thread,threads$$|^observers\.emulated)

ARM64_ROOT = $(abspath $(BUILD)-aarch64/root)
test-aarch64: export TEFF_TEST_SMALL = 1
test-aarch64: export TEFF_TEST_EMULATOR = qemu-aarch64
test-aarch64: export QEMU_LD_PREFIX = /usr/aarch64-linux-gnu
test-aarch64: export QEMU_SET_ENV = LD_LIBRARY_PATH=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu
test-aarch64: export PKG_CONFIG_LIBDIR = $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig
test-aarch64: export PKG_CONFIG_SYSROOT_DIR = $(ARM64_ROOT)

test-aarch64:
	@tools/install-packages build aarch64
	tools/unpack-arm64-packages $(ARM64_ROOT)
	$(call check,$(BUILD)-aarch64,--toolchain cmake/Aarch64.cmake -DTEFF_LLVM=OFF -DTEFF_BENCH=OFF,-LE 'tools|cuda|openmp' -E '(formula-fuzz|sorting)\.(debug|avx2)')

test-openmpi-5: test-packages
	tools/test-openmpi-5 $(BUILD)-openmpi-5 $(JOBS)

test-oldest: test-packages
	tools/test-oldest $(BUILD)-oldest $(JOBS)

test-llvm-17: test-packages
	tools/conda-environment $(BUILD)-llvm-17/llvm llvmdev=17 clangdev=17 || exit $$(($$? == 77 ? 0 : $$?)); \
	tools/test-llvm $(abspath $(BUILD)-llvm-17/llvm/bin/llvm-config) $(BUILD)-llvm-17 $(JOBS)

test-llvm-22:
	@tools/install-packages build test llvm-22
	tools/test-llvm /usr/bin/llvm-config-22 $(BUILD)-llvm-22 $(JOBS)

lint: test-packages
	clang-format-19 --dry-run --Werror $(SOURCES)
	cmake -S . -B $(BUILD)-clang -G Ninja -DCMAKE_C_COMPILER=clang-19
	run-clang-tidy-19 -quiet -j $(JOBS) -p $(BUILD)-clang '$(CURDIR)/(src|tests|bench|examples)/.*\.c$$'

format:
	clang-format-19 -i $(SOURCES)

packages:
	@tools/install-packages build

test-packages:
	@tools/install-packages build test
