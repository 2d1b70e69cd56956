#!/usr/bin/env bats
# Kinds of DAX device that QEMU cannot give, as libdaxctl reads them from a made-up /sys. Their
# memory is /dev/zero's, so they stay blank.
# shellcheck disable=SC2016 # the inner shell expands what is in single quotes

load lib/harness

setup() {
    unshare --map-root-user --mount true || skip "needs user namespaces"
    cd "$BATS_TEST_TMPDIR" || return
}

# device SIZE ALIGNMENT [DRIVER]: describes /dev/dax0.0.
device() {
    local region=sys/devices/platform/hmem.0
    rm -rf sys dev
    mkdir -p "$region"/{dax_region,dax0.0} sys/bus/dax/{devices,drivers/"${3:-}"} dev
    echo "$1" | tee "$region/dax_region/size" >"$region/dax0.0/size"
    echo "$2" | tee "$region/dax_region/align" >"$region/dax0.0/align"
    echo 0x100000000 >"$region/dax0.0/resource"
    ln -s "/$region/dax0.0" sys/bus/dax/devices/
    ln -s /sys/bus/dax "$region/dax0.0/subsystem"
    [[ -z ${3:-} ]] || ln -s "/sys/bus/dax/drivers/$3" "$region/dax0.0/driver"
    mkdir -p sys/dev/char
    ln -s "/$region/dax0.0" sys/dev/char/1:5
    touch dev/dax0.0
}

with_device() {
    unshare --map-root-user --mount sh -c 'mount --bind /dev/zero dev/dax0.0 &&
        mount --rbind dev /dev && mount --bind sys /sys && exec "$0" "$@"' "$@"
}

@test "a device of odd size is mapped up to its alignment, and a larger pool is refused in numbers" {
    local alignment size=$(((3 << 30) + (3 << 20) + 4096))
    for alignment in 4096 $((2 << 20)) $((1 << 30)); do
        device "$size" "$alignment" device_dax
        run --separate-stderr with_device cxlmpi info --json
        jq -e ".pools[0] | .path == \"/dev/dax0.0\" and (.problem | test(\"not formatted\")) and
            .device.size == $size and .device.alignment == $alignment" <<<"$output"
        run with_device cxlmpi format /dev/dax0.0 --size 4G
        expect_failure
        expect_output "it has $size, of which $((size / alignment * alignment)) .* can be mapped"
    done
}

@test "a device that is disabled or in system-ram mode is not formatted, even by force" {
    device $((1 << 30)) $((2 << 20))
    run with_device cxlmpi format /dev/dax0.0 --force
    expect_failure
    expect_output "is disabled; as root, run 'daxctl enable-device dax0.0'"
    device $((1 << 30)) $((2 << 20)) kmem
    mkdir -p sys/module/kmem
    ln -s /sys/module/kmem sys/bus/dax/drivers/kmem/module
    run with_device cxlmpi format /dev/dax0.0 --force
    expect_failure
    expect_output 'is in system-ram mode.*--mode=devdax --force dax0.0'
}

@test "a device cannot be strict, and a missing one does not become a file" {
    device $((1 << 30)) $((2 << 20)) device_dax
    run with_device cxlmpi format /dev/dax0.0 --coherence strict
    expect_failure
    expect_output 'strict mode needs a pool file'
    run with_device cxlmpi format /dev/dax1.0 --size 2M
    expect_failure
    expect_output '/dev/dax1.0 does not exist'
    [[ ! -e dev/dax1.0 ]]
}

@test "a UUID that no device holds is named" {
    device $((1 << 30)) $((2 << 20))
    run with_device cxlmpi info 3F2504E0-4F89-41D3-9A0C-0305E82C3301
    expect_failure
    expect_output 'no DAX device holds the pool 3F2504E0.*/dev/dax0.0 is disabled'
}
