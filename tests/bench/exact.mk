.PHONY: bench bench-exact bench-integer
bench: bench-exact bench-integer

$(BUILD)/tests/bench/exact$(EXE) $(BUILD)/tests/bench/integer$(EXE): $(BUILD)/%$(EXE): %.c \
    tests/bench/highs.h tests/data/molecule_set.h $(IMPLEMENTATION)
	@mkdir -p $(@D)
	$(COMPILE) $< $(IMPLEMENTATION) -o $@ $(HIGHS_FLAGS) $(LDLIBS)

bench-exact bench-integer: bench-%: $(BUILD)/tests/bench/%$(EXE)
	@$<
