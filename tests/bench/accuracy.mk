# make accuracy measures each kernel on each public set, and rewrites the tables of
# docs/accuracy.md. Scores and distances stay in $(BUILD)/accuracy, so a stopped run resumes;
# delete the scores to measure again. ACCURACY_SPLITS takes only the first few splits.

ACCURACY_SPLITS ?= 20
ACCURACY_SETS := esol freesolv lipophilicity photoswitch qm8-E1-CC2
ACCURACY_KERNELS := hybrid counts gospa tanimoto tanimoto-unfolded wl shortest-path \
    neighbourhood-hash vertex-histogram edge-histogram subsequence
QM8_OTHERS := qm8-E2-CC2 qm8-f1-CC2 qm8-f2-CC2 qm8-E1-PBE0 qm8-E2-PBE0
ACCURACY_RUNS := $(foreach set,$(ACCURACY_SETS),$(addprefix $(set).,$(ACCURACY_KERNELS))) \
    $(foreach set,$(QM8_OTHERS),$(set).hybrid $(set).gospa)

.PHONY: accuracy
accuracy: $(GOSPA)
	@sh tests/bench/accuracy.sh $(BUILD)/accuracy $(ACCURACY_SPLITS) $(ACCURACY_RUNS)
