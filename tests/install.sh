#!/bin/sh
# make check-install: gospa as users get it, outside the checkout. Tools that are absent are named.
checkout=$(pwd)
case ${TARBALL:?} in /*) tarball=$TARBALL ;; *) tarball=$checkout/$TARBALL ;; esac
. tests/cli.sh
unset MAKEFLAGS BUILD HEADERS GOSPA
prefix="$work/my tools"
cp "$checkout"/examples/demo/* .

quietly() {
    "$@" >out 2>err || complain "this failed: $*"
}

fits_and_predicts() {
    program=$1
    run fit boiling-points.csv --target boiling_point -o model
    run predict model new-molecules.smi
    near "$(cell 1 mean)" 151 10 # nonane
}

a_tarball_installs_and_predicts() {
    tar -xzf "$tarball" && mv gospa-* unpacked
    quietly make -C unpacked CFLAGS=-O0 PREFIX="$prefix" install
    fits_and_predicts "$prefix/bin/gospa"
    holds test -s "$prefix/include/gospa_mlg.h"
    holds test -s "$prefix/share/man/man1/gospa.1"
}

a_clone_installs_into_a_staging_folder_and_uninstalls() {
    quietly git clone "$checkout" clone
    quietly make -C clone CFLAGS='-O0 -DGOSPA_NO_SIMD' PREFIX=/opt/gospa DESTDIR="$work/stage" install
    fits_and_predicts "$work/stage/opt/gospa/bin/gospa"
    holds grep -qx prefix=/opt/gospa stage/opt/gospa/share/pkgconfig/gospa.pc
    quietly make -C clone PREFIX=/opt/gospa DESTDIR="$work/stage" uninstall
    holds test -z "$(find stage -type f)"
}

pkg_config_gives_the_flags() {
    export PKG_CONFIG_PATH="$prefix/share/pkgconfig"
    holds test "gospa $(pkg-config --modversion gospa)" = "$("$prefix/bin/gospa" --version)"
    eval "quietly ${CC:-cc} -DGOSPA_IMPLEMENTATION unpacked/examples/cmake/host.c -o host \
        $(pkg-config --cflags --libs gospa)"
    holds test "$(./host)" = 'caffeine has 14 heavy atoms'
}

cmake_finds_the_header() {
    quietly cmake -S unpacked/examples/cmake -B cmake -DCMAKE_PREFIX_PATH="$prefix"
    quietly cmake --build cmake
    holds test "$(cmake/host)" = 'caffeine has 14 heavy atoms'
}

python_calls_a_shared_build() {
    quietly "${CC:-cc}" -shared -fPIC -DGOSPA_IMPLEMENTATION -x c "$prefix/include/gospa.h" -o libgospa.so -lm
    quietly python3 unpacked/examples/python/distance.py ./libgospa.so CCO CCN
    holds grep -q '^3\.00, between' out
}

two_ranks_write_the_matrix_of_one_run() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    program=$prefix/bin/gospa
    molecules 140 many.csv
    quietly make -C unpacked CFLAGS=-O0 mpi
    quietly mpirun -n 2 unpacked/build/gospa-mpi many.csv --distances kept --threads 1
    run matrix many.csv -o plain.csv --distances plain.kept
    holds cmp -s kept plain.kept
    run matrix many.csv --distances kept
    says "holds $((140 * 139 / 2)) distances"
    holds cmp -s out plain.csv
}

try_with() {
    if command -v "$1" >/dev/null; then try "$2"; else echo "skipped $2: there is no $1"; fi
}

try a_tarball_installs_and_predicts
[ ! -e "$checkout/.git" ] || try_with git a_clone_installs_into_a_staging_folder_and_uninstalls
try_with pkg-config pkg_config_gives_the_flags
try_with cmake cmake_finds_the_header
try_with python3 python_calls_a_shared_build
try_with mpirun two_ranks_write_the_matrix_of_one_run
