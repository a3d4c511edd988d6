# make fuzz-NAME runs tests/fuzz/NAME.c under libFuzzer, ASan and UBSan; make fuzz runs them all.
# A target holds the implementation itself, and includes any source of the program that it needs.
# It starts from the files in tests/samples/NAME/ and the words in tests/fuzz/NAME.dict, if any.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzz
fuzz: $(addprefix fuzz-,$(FUZZERS))

$(BUILD)/fuzz/%: tests/fuzz/%.c $(LIBRARY) $(wildcard examples/cli/*.[ch])
	@mkdir -p $(@D)
	$(FUZZ_CC) $(STANDARD) $(WARNINGS) -g -O1 -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -I$(HEADERS) -Itests -Iexamples/cli $< -o $@ $(LDLIBS)

fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -artifact_prefix=$<- -print_final_stats=1 \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(FUZZ_FLAGS) \
		$<.corpus $(wildcard tests/samples/$*/)
