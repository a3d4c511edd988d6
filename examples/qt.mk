# The Qt example, which is optional.
QT ?= Qt6Widgets

.PHONY: qt
qt: $(BUILD)/predictor

$(BUILD)/predictor: examples/qt/predictor.cpp $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) -Wall -Wextra -fPIC -I$(HEADERS) $< $$(pkg-config --cflags --libs $(QT)) -o $@

lint/examples/qt/%: export LINT_FLAGS = $(shell pkg-config --cflags $(QT))
