.PHONY: bench bench-reading
bench: bench-reading

bench-reading: $(GOSPA)
	@sh tests/bench/reading.sh
