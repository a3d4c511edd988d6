#!/bin/sh
# Each platform saves a file of every kind, and each then loads those of all the others.
platforms=". clang tcc musl x86 windows arm"

release_on() {
    platform=$1
    shift
    case $platform in
    windows) wine "$BUILD/$platform/tests/test_release.exe" "$@" ;;
    arm) qemu-aarch64 "$BUILD/$platform/tests/test_release" "$@" ;;
    *) "$BUILD/$platform/tests/test_release" "$@" ;;
    esac
}

folders=
for platform in $platforms; do
    mkdir -p "$BUILD/$platform/saved"
    release_on "$platform" --save "$BUILD/$platform/saved" || echo "FAIL saving on $platform"
    folders="$folders $BUILD/$platform/saved"
done
for platform in $platforms; do
    # shellcheck disable=SC2086
    release_on "$platform" $folders || echo "FAIL loading on $platform"
done
