# This target links the program's files one by one, and silences their messages.
fuzz-kernel_model: FUZZ_FLAGS += -close_fd_mask=2

$(BUILD)/fuzz/kernel_model: tests/fuzz/kernel_model.c $(LIBRARY) $(wildcard examples/cli/*.[ch])
	@mkdir -p $(@D)
	$(FUZZ_CC) $(STANDARD) -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-I$(HEADERS) -Iexamples/cli $< $(filter-out %/main.c,$(wildcard examples/cli/*.c)) \
		-Wl,--wrap=exit,--wrap=calloc,--wrap=realloc,--wrap=free -o $@ $(LDLIBS)
