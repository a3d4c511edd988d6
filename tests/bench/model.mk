.PHONY: bench bench-fit bench-fit-large bench-campaign
bench: bench-fit bench-fit-large bench-campaign

bench-fit: $(GOSPA)
	@sh tests/bench/fit.sh esol

bench-fit-large: $(GOSPA)
	@sh tests/bench/fit.sh lipophilicity

# CAMPAIGN_FLAGS go to the first fit, such as --kernel counts.
CAMPAIGN_SETS ?= photoswitch lipophilicity
CAMPAIGN_SEEDS ?= 10

bench-campaign: $(GOSPA)
	@for set in $(CAMPAIGN_SETS); do \
	    sh tests/bench/campaign.sh $$set $(CAMPAIGN_SEEDS) $(CAMPAIGN_FLAGS) || exit; done
