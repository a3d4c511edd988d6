# make portability: the C suites on other compilers and systems, with warnings as errors.
# make on-NAME runs one. Debian's packages for them are listed in .ci/run.
# SKIPPED names suites to leave out on the other platforms and under TSan, to save time.

SUITES = $(filter-out $(SKIPPED:%=tests/test_%.c),$(wildcard tests/test_*.c))

# LIGHT_CFLAGS=-O0 saves more: these suites' own code takes longer to optimise than to run.
LIGHT = $(filter-out %/test_dense.o %/test_mlg.o %/test_posterior.o,$(C_SUITES:%.c=$(BUILD)/%.o))
$(LIGHT): override CFLAGS += $(LIGHT_CFLAGS)

PLATFORMS = clang tcc musl x86 windows arm
only = C_SUITES='$(patsubst %,tests/test_%.c,core smiles molfile molecule distance release $(1))'
on-clang: PLATFORM = CC=clang
# tcc's code and an emulated processor are a hundred times slower, so they get the lighter suites;
# aarch64 adds those that have a NEON path.
on-tcc: PLATFORM = CC=tcc WARNINGS='-Wall -Werror' $(only)
on-musl: PLATFORM = CC=musl-gcc LDLIBS='-static -lm'
on-x86: PLATFORM = CC='gcc -m32 -idirafter /usr/include/x86_64-linux-gnu'
on-windows: PLATFORM = CC=x86_64-w64-mingw32-gcc EXE=.exe LDLIBS=-lm EMULATOR=wine \
    SCRIPT_SUITES=tests/test_cli_paths.sh
on-arm: PLATFORM = CC=aarch64-linux-gnu-gcc LDLIBS='-static -lm' EMULATOR=qemu-aarch64 \
    $(call only,dense mlg)

on-windows exchange: export WINEPREFIX = $(abspath $(BUILD))/wine
on-windows exchange: export WINEDEBUG = -all
on-windows exchange: export WINEDLLOVERRIDES = mscoree,mshtml=

# Left to itself, Wine starts and stops its services around each suite, which takes seconds.
on-windows: wine-server
wine-server:
	@mkdir -p $(WINEPREFIX)
	@{ wineserver -p60; wine wineboot; } >$(BUILD)/wine.log 2>&1 </dev/null

.PHONY: wine-server portability on-host on-c++ exchange sanitize
portability: exchange on-host on-c++

on-%:
	@$(MAKE) -s test BUILD=$(BUILD)/$* CFLAGS=-O1 WARNINGS='$(WARNINGS) -Werror' SCRIPT_SUITES= \
	    C_SUITES='$(SUITES)' $(PLATFORM)

exchange: $(addprefix on-,$(PLATFORMS)) $(BUILD)/tests/test_release
	@sh tests/run.sh tests/portability/exchange.sh

on-c++: $(LIBRARY)
	@sh tests/run.sh tests/portability/cplusplus.sh

# The suites again, as guests of a desktop program.
$(BUILD)/host/%: $(BUILD)/tests/%.o $(BUILD)/tests/portability/desktop.o $(IMPLEMENTATION)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -Wl,--wrap=main $^ -o $@ $(LDLIBS)

$(BUILD)/host/de_DE:
	@mkdir -p $(@D)
	localedef -i de_DE -f ISO-8859-1 $(abspath $@)

# The program never sets a locale, so the suites of its own parts stay out.
GUESTS = $(patsubst tests/%.c,$(BUILD)/host/%,$(shell grep -L examples/cli tests/test_*.c))

on-host: $(GUESTS) $(BUILD)/host/de_DE
	@LOCPATH=$(BUILD)/host sh tests/run.sh $(GUESTS)

# make sanitize: the suites under ASan and UBSan, and those that use threads under TSan.
.PHONY: sanitize-memory sanitize-threads
sanitize: sanitize-memory sanitize-threads

# These scripts compile programs of their own, which the sanitizers would not reach.
UNSANITIZED = tests/test_examples.sh tests/test_mlg_header.sh

sanitize-memory:
	@$(MAKE) -s test BUILD=$(BUILD)/asan CC=clang \
	    SCRIPT_SUITES='$(filter-out $(UNSANITIZED),$(SCRIPT_SUITES))' \
	    CFLAGS='-O1 -fsanitize=address,undefined -fno-sanitize-recover=all'

sanitize-threads:
	@$(MAKE) -s test BUILD=$(BUILD)/tsan CC=clang CFLAGS='-O1 -fsanitize=thread -DGOSPA_NO_SIMD' \
	    SCRIPT_SUITES= C_SUITES="$$(grep -l 'threads' $(SUITES) | xargs)"
