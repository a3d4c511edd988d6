# OPENBLAS is how to link it. An OpenBLAS older than the processor falls back to slow kernels, so
# where there is AVX-512 it is told to use its own kernels for that.
OPENBLAS ?= -lopenblas
OPENBLAS_KERNELS = $(shell grep -qs avx512vl /proc/cpuinfo && echo OPENBLAS_CORETYPE=SkylakeX)

$(BUILD)/tests/bench/cholesky$(EXE): tests/bench/cholesky.c $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $< -o $@ $(OPENBLAS) $(LDLIBS)

.PHONY: bench bench-cholesky
bench: bench-cholesky

bench-cholesky: $(BUILD)/tests/bench/cholesky$(EXE)
	@env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS=1 $(OPENBLAS_KERNELS) $<

# LARGE_FLAGS go to the fits of bench-large, such as --tolerance 0.01.
LANDMARK_SPLITS ?= 2
ANALOGUES ?= 100000

.PHONY: bench-long bench-landmarks bench-large
bench-long: bench-landmarks bench-large

bench-landmarks: $(BUILD)/tests/bench/landmarks$(EXE)
	@$< $(SHARED) $(LANDMARK_SPLITS)

bench-large: $(BUILD)/tests/bench/analogues$(EXE) $(GOSPA)
	@sh tests/bench/large.sh $< $(ANALOGUES) $(LARGE_FLAGS)
