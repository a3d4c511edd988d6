# HIGHS is the prefix where HiGHS is installed, for the benchmarks alone:
#     micromamba create -p DIR -c conda-forge highs && make bench HIGHS=DIR
HIGHS ?= /usr/local
HIGHS_INCLUDE = -isystem $(HIGHS)/include/highs -Wno-unused-function
HIGHS_FLAGS = $(HIGHS_INCLUDE) -L$(HIGHS)/lib -Wl,-rpath,$(abspath $(HIGHS))/lib -lhighs

lint/tests/bench/%: export LINT_FLAGS = $(HIGHS_INCLUDE)
