# shellcheck shell=bash
# The kernel and the initramfs of the QEMU guests. Needs common.sh and packages.sh.

GUEST_KERNEL=$BUILD/downloads/guest-kernel
GUEST_MODULES=(virtio_pci virtio_net 9pnet_virtio 9p overlay device_dax kmem libnvdimm dax_pmem
    nd_btt nd_pmem cxl_acpi cxl_pci cxl_mem cxl_pmem)

# Keeps the kernel of Debian's package, and its modules numbered in the order of loading. The
# package is not installed, and apt works in a private folder, so this needs no root.
fetch_guest_kernel() (
    is_debian_12 || die "the guests' kernel comes from Debian 12's packages"
    mkdir -p "$BUILD/downloads"
    scratch=$(mktemp -d "$GUEST_KERNEL.XXXXXX") || exit
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" && mkdir -p lists/partial cache kept/modules || exit
    options=(-o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache")
    apt-get "${options[@]}" update || true
    package=$(apt-cache "${options[@]}" depends linux-image-amd64 | sed -n 's/^ *Depends: //p')
    version=${package#linux-image-}
    apt-get "${options[@]}" download "$package" && dpkg -x ./*.deb . && /sbin/depmod -b . "$version" &&
        /sbin/modprobe -C /dev/null -d . -S "$version" -a --show-depends "${GUEST_MODULES[@]}" >order ||
        exit
    number=100
    while read -r module; do
        cp "$module" "kept/modules/$((number++))-${module##*/}" || exit
    done < <(awk '$1 == "insmod" && !seen[$2]++ { print $2 }' order)
    cp "boot/vmlinuz-$version" kept/vmlinuz && rm -rf "$GUEST_KERNEL" && mv kept "$GUEST_KERNEL"
)

make_initramfs() {
    mkdir -p "$1.tree/bin"
    cp "$(command -v busybox)" "$1.tree/bin"
    cp -r "$ROOT"/scripts/lib/guest/* "$GUEST_KERNEL/modules" "$1.tree"
    (cd "$1.tree" && find . | cpio --quiet --create --format=newc --owner=0:0) >"$1"
}
