# The demonstration, the MPI example, installation and the tarball.

PREFIX ?= /usr/local
MPICC ?= mpicc
INSTALL ?= install
DESTINATION = $(DESTDIR)$(PREFIX)
VERSION = $(shell awk '/define GOSPA_VERSION_(MAJOR|MINOR|PATCH) / \
    {printf "%s%s", dot, $$3; dot = "."}' src/gospa.h src/core/api.h)
RELEASE = gospa-$(VERSION)

.PHONY: mpi install uninstall dist check-install

demo: $(GOSPA)
	@echo "The boiling points are model-labelled, approximate and for demonstration only."
	$(GOSPA) fit examples/demo/boiling-points.csv --target boiling_point --id name -o $(BUILD)/demo.model
	$(GOSPA) predict $(BUILD)/demo.model examples/demo/new-molecules.smi

mpi: $(BUILD)/gospa-mpi

$(BUILD)/gospa-mpi: examples/mpi/distances.c $(filter-out %/main.o,$(CLI_OBJECTS))
	$(MPICC) $(STANDARD) $(WARNINGS) $(CFLAGS) -I$(HEADERS) -Iexamples/cli $^ -o $@ $(LDLIBS)

lint/examples/mpi/%: export LINT_FLAGS = $(shell $(MPICC) --showme:compile)

install: $(GOSPA) $(JOINED)
	for folder in bin include share/man/man1 share/pkgconfig; do \
	    $(INSTALL) -d "$(DESTINATION)/$$folder" || exit; done
	$(INSTALL) -m 755 $(GOSPA) "$(DESTINATION)/bin"
	$(INSTALL) -m 644 $(JOINED) "$(DESTINATION)/include"
	$(INSTALL) -m 644 docs/gospa.1 "$(DESTINATION)/share/man/man1"
	printf '%s\n' "prefix=$(PREFIX)" 'includedir=$${prefix}/include' '' 'Name: gospa' \
	    'Description: Graph GOSPA distance, Laplacian graph kernels and Gaussian processes' \
	    'Version: $(VERSION)' 'Cflags: -I"$${includedir}"' 'Libs: -lm -pthread' >$(BUILD)/gospa.pc
	$(INSTALL) -m 644 $(BUILD)/gospa.pc "$(DESTINATION)/share/pkgconfig"

uninstall:
	for file in bin/gospa$(EXE) $(addprefix include/,$(JOINED)) share/man/man1/gospa.1 \
	    share/pkgconfig/gospa.pc; do rm -f "$(DESTINATION)/$$file" || exit; done

dist: $(JOINED)
	rm -rf $(BUILD)/$(RELEASE)
	mkdir -p $(BUILD)/$(RELEASE)
	cp -Rp $(JOINED) LICENSE Makefile $(wildcard README.md .clang-*) docs examples src tests \
	    $(BUILD)/$(RELEASE)
	tar -czf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD) $(RELEASE)
	rm -rf $(BUILD)/$(RELEASE)

check-install: dist
	@TARBALL=$(BUILD)/$(RELEASE).tar.gz sh tests/run.sh tests/install.sh
