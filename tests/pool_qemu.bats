#!/usr/bin/env bats
# The operator's commands on a real device DAX, between two kernels.

load lib/harness

@test "on an emulated CXL device: foreign data, permissions, kill -9, a container's node" {
    full_only
    is_debian_12 || skip "the guests are made of Debian 12's packages"
    install_packages e2fsprogs
    cd "$BATS_TEST_TMPDIR"
    truncate -s 2M ext4
    /usr/sbin/mkfs.ext4 -q -O ^has_journal ext4
    TIME_LIMIT=900 limited "$ROOT/scripts/qemu" --shell --blank -- "$ROOT/tests/lib/guest-pool-steps" \
        "$(program lodger)" "$(program copy_to_device)" ext4
}
