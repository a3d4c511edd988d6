# accuracy-mlg prints the table in docs/mlg.md. MLG_SETS pairs each set with its rounds of 10 folds.
MLG_SETS ?= MUTAG:10 PTC:10 ENZYMES:3 PROTEINS:3 NCI1:1 NCI109:1

.PHONY: bench bench-mlg accuracy-mlg
bench: bench-mlg

$(BUILD)/tests/bench/mlg$(EXE): tests/bench/mlg.c tests/data/tu_set.h $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $< -o $@ $(LDLIBS)

bench-mlg: $(GOSPA) $(BUILD)/tests/bench/mlg$(EXE)
	@sh tests/bench/mlg.sh
	@$(BUILD)/tests/bench/mlg$(EXE)

accuracy-mlg: $(GOSPA)
	@sh tests/bench/mlg_accuracy.sh $(MLG_SETS)
