# make            the program and the examples      make test        the tests
# make demo       fit and predict on a small table  make headers     join src/ into the headers
# make lint       format, linter and analyser       make check-data  checks on the public data
# make bench      speed, beside other programs      make portability other compilers and systems
# make sanitize   the tests under the sanitizers    make install     also uninstall, dist and clean
# make fuzz       each parser under libFuzzer       make coverage    the lines that the tests run
#
# HEADERS=src builds from the sources without joining them. SHARED is the public data's folder.

BUILD ?= build
HEADERS ?= .
SHARED ?= ../shared
CFLAGS ?= -O2
STANDARD ?= -std=c99
WARNINGS ?= -Wall -Wextra -Wpedantic -Wconversion -Wshadow
LDLIBS ?= -lm -pthread
COMPILE = $(CC) $(STANDARD) $(WARNINGS) $(CFLAGS) -I$(HEADERS)
GOSPA = $(BUILD)/gospa$(EXE)
export BUILD HEADERS SHARED CC WARNINGS GOSPA

SOURCES := $(wildcard src/*.h src/*/*.h src/*/*.inc)
JOINED := $(notdir $(wildcard src/*.h))
LIBRARY := $(if $(filter src,$(HEADERS)),$(SOURCES),$(JOINED))
programs = $(patsubst %.c,$(BUILD)/%$(EXE),$(wildcard $(1)))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard examples/cli/*.c))
EXAMPLES := $(call programs,examples/*.c)
C_SUITES ?= $(wildcard tests/test_*.c)
SCRIPT_SUITES ?= $(wildcard tests/test_*.sh)
TESTS := $(call programs,$(C_SUITES))
DATA_CHECKS := $(call programs,tests/data/check_*.c)
IMPLEMENTATION := $(BUILD)/examples/cli/gospa_implementation.o

.PHONY: all headers demo test check-data lint format clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(GOSPA) $(EXAMPLES)

headers: $(JOINED)

$(JOINED): %.h: src/%.h src/join.awk LICENSE $(SOURCES)
	awk -f src/join.awk $< LICENSE >$@

$(BUILD)/%.o: %.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) -MD -MF $@.d -c $< -o $@

$(GOSPA): $(CLI_OBJECTS)
	$(CC) $(CFLAGS) $^ -o $@ $(LDLIBS)

$(BUILD)/examples/%$(EXE): examples/%.c $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $< -o $@ $(LDLIBS)

$(BUILD)/tests/%$(EXE): $(BUILD)/tests/%.o $(IMPLEMENTATION)
	$(CC) $(CFLAGS) $^ -o $@ $(LDLIBS)

test: $(TESTS) $(if $(SCRIPT_SUITES),$(GOSPA))
	@sh tests/run.sh $(TESTS) $(SCRIPT_SUITES)

check-data: $(GOSPA) $(DATA_CHECKS)
	@sh tests/run.sh $(DATA_CHECKS) $(wildcard tests/data/check_*.sh)

CODE = $(shell find src examples tests -name '*.[ch]' -o -name '*.inc' -o -name '*.cpp')
SCRIPTS = $(shell find examples tests -name '*.sh') $(wildcard .ci/run)

# The linter reads each source as part of its joined header; `make lint/FILE` checks any one file.
lint: $(addprefix lint/,$(JOINED) $(filter-out src/%,$(CODE)) $(SCRIPTS))
	@sh tests/lint.sh --alone $(SOURCES)

$(addprefix lint/,$(JOINED)): lint/%: %
	@sh tests/lint.sh $*

lint/%:
	@sh tests/lint.sh $*

format:
	clang-format -i $(CODE)

clean:
	rm -rf $(BUILD)

include $(wildcard tests/*/*.mk examples/*.mk)
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
