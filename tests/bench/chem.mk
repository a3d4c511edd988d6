.PHONY: bench bench-limits check-rdkit
bench: bench-limits

bench-limits: $(BUILD)/tests/bench/limits$(EXE)
	@$<

# The readers beside RDKit's. PYTHON is one that has RDKit; MOLECULES are tables or .smi lists.
PYTHON ?= python3
MOLECULES ?= $(wildcard $(SHARED)/data/molecules/*.csv)

$(BUILD)/libgospa.so: $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -DGOSPA_IMPLEMENTATION -x c $(HEADERS)/gospa.h -o $@ $(LDLIBS)

check-rdkit: $(BUILD)/libgospa.so
	$(PYTHON) tests/data/against_rdkit.py $< $(MOLECULES)
