# This target links the program's files one by one, and silences their messages.
# It starts from a small model on each kernel, which the program fits.
FUZZ_KERNELS = flg mlg tanimoto wl shortest-path neighbourhood-hash edge-histogram subsequence

fuzz-kernel_model: FUZZ_FLAGS += -close_fd_mask=2
fuzz-kernel_model: $(BUILD)/fuzz/kernel_model.seeded

$(BUILD)/fuzz/kernel_model.seeded: $(GOSPA)
	@mkdir -p $(@:.seeded=.corpus)
	printf 'smiles,y\nCO,1\nCCN,2\nC1CC1,2\n' >$@.csv
	for kernel in $(FUZZ_KERNELS) 'mlg --exact' 'wl --classify' 'mlg-mixture --levels 0'; do \
	    $(GOSPA) fit $@.csv --target y --kernel $$kernel -o "$(@:.seeded=.corpus)/$$kernel" || exit; done
	$(GOSPA) fit tests/samples/shapes --kernel gospa -o $(@:.seeded=.corpus)/gospa
	touch $@

$(BUILD)/fuzz/kernel_model: tests/fuzz/kernel_model.c $(LIBRARY) $(wildcard examples/cli/*.[ch])
	@mkdir -p $(@D)
	$(FUZZ_CC) $(STANDARD) -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-DGOSPA_NO_SIMD -I$(HEADERS) -Iexamples/cli $< \
		$(filter-out %/main.c,$(wildcard examples/cli/*.c)) \
		-Wl,--wrap=exit,--wrap=calloc,--wrap=realloc,--wrap=free -o $@ $(LDLIBS)
