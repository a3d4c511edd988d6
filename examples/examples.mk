# Until every declared function has a body.
$(GOSPA): LDLIBS += -no-pie -Wl,--unresolved-symbols=ignore-all
$(BUILD)/examples/cli/distance.o $(BUILD)/examples/cli/matrix.o: WARNINGS += -include src/metric/explain_api.h
