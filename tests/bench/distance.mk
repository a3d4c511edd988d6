# DISTANCE_RUNS holds pairs of an epsilon and a number of blocks of 32 pairs.
DISTANCE_RUNS ?= 1.4 12 0.4 4 3 4
WORST_SETS ?= freesolv esol photoswitch qm8 lipophilicity

.PHONY: bench bench-distance bench-scale bench-worst
bench: bench-distance bench-scale bench-worst

$(BUILD)/tests/bench/distance$(EXE): tests/bench/distance.c tests/bench/highs.h $(IMPLEMENTATION)
	@mkdir -p $(@D)
	$(COMPILE) $< $(IMPLEMENTATION) -o $@ $(HIGHS_FLAGS) $(LDLIBS)

bench-distance: $(BUILD)/tests/bench/distance$(EXE)
	@$< $(DISTANCE_RUNS)

bench-scale: $(BUILD)/tests/bench/scale$(EXE)
	@$<

bench-worst: $(BUILD)/tests/bench/worst$(EXE)
	@$< $(WORST_SETS)
