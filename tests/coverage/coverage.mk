# make coverage: the share of the lines of src/ that `make test` runs, by gcov. It fails below 90%.
# A vector path that this processor lacks counts as not run.
.PHONY: coverage
coverage:
	@rm -rf $(BUILD)/coverage
	@$(MAKE) -s test BUILD=$(BUILD)/coverage HEADERS=src CC=gcc CFLAGS='-O1 -fno-inline --coverage'
	@find $(BUILD)/coverage -name '*.gcda' -exec gcov --stdout {} + | \
	    awk -F: -f tests/coverage/lines.awk
