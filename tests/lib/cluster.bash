# shellcheck shell=bash
# Hosts that are network namespaces, for `load lib/cluster` after the harness.
#
# hostN has eth0 with 10.77.0.(N+1), on a bridge in a further namespace, `switch`, with 10.77.0.254.
# It also has cut0, whose cable leads nowhere, and alone0, on a subnet that no other host has.
# Where namespaces cannot be made, the hosts share loopback and HAS_NAMESPACES is empty.

CLUSTER_HOSTS=4
ON_HOST=$ROOT/tests/lib/on-host

# A namespace lasts as long as a process that sleeps in it, so none has a name that could be left.
# hold_namespace NAME COMMAND...: COMMAND makes the namespace, and runs its further arguments there.
hold_namespace() {
    local file=$CLUSTER/$1.pid
    # shellcheck disable=SC2016
    "${@:2}" --net --mount --uts sh -c 'hostname "$0" && mount -t sysfs sysfs /sys &&
        mount --bind "$CLUSTER/hosts" /etc/hosts && ip link set lo up && echo $$ >"$1" &&
        exec sleep 14400' "$1" "$file" </dev/null >&2 3>&- &
    until [[ -s $file ]]; do
        kill -0 $! 2>/dev/null || return 1
        sleep 0.02
    done
}

# add_link HOST_NUMBER INTERFACE ADDRESS [OPTION...]: the options are for the end in the switch.
add_link() {
    "$ON_HOST" switch ip -batch - <<EOF
link add $2-$1 type veth peer name $2 netns $(<"$CLUSTER/host$1.pid")
link set $2-$1 up ${*:4}
EOF
    "$ON_HOST" "host$1" ip -batch - <<EOF
link set $2 addrgenmode none
address add $3/24 dev $2
link set $2 up
EOF
}

make_namespaces() {
    local host as_root=()
    ((EUID == 0)) || as_root=(--map-root-user)
    printf '127.0.0.1 localhost\n10.77.0.254 switch\n' >"$CLUSTER/hosts"
    hold_namespace switch unshare "${as_root[@]}" || return
    "$ON_HOST" switch ip -batch - <<EOF || return
link add bridge0 type bridge
address add 10.77.0.254/24 dev bridge0
link set bridge0 up
EOF
    for ((host = 0; host < CLUSTER_HOSTS; host++)); do
        echo "10.77.0.$((host + 1)) host$host" >>"$CLUSTER/hosts"
        hold_namespace host$host "$ON_HOST" switch unshare &&
            add_link $host eth0 10.77.0.$((host + 1)) master bridge0 &&
            add_link $host cut0 10.78.0.$((host + 1)) &&
            add_link $host alone0 10.79.$host.1 || return
    done
}

# For setup_file.
start_cluster() {
    install_packages iproute2
    export CLUSTER=$BATS_FILE_TMPDIR/cluster HAS_NAMESPACES=yes
    mkdir "$CLUSTER"
    make_namespaces && return
    stop_cluster
    HAS_NAMESPACES=
    echo "# network namespaces cannot be made here, so the hosts share loopback" >&3
}

# For teardown_file.
stop_cluster() {
    local file
    for file in "$CLUSTER"/*.pid; do
        [[ ! -s $file ]] || kill -KILL "$(<"$file")"
        rm -f "$file"
    done
}

needs_namespaces() {
    [[ -n $HAS_NAMESPACES ]] || skip "needs network namespaces"
}

# host_setting HOST_NUMBER NAME=VALUE...: as `setting`, for one host.
host_setting() {
    printf 'export MPIR_CVAR_CH4_CXL_%q\n' "${@:2}" >>"$BATS_TEST_TMPDIR/host$1.sh"
}

# new_pool NAME [OPTION...]: formats a pool, and prints its path.
new_pool() {
    cxlmpi format "$BATS_TEST_TMPDIR/$1" --size 32M "${@:2}" >/dev/null && echo "$BATS_TEST_TMPDIR/$1"
}

# pools POOL...: the setting POOL of host0, host1 and so on.
pools() {
    local host
    for ((host = 0; host < $#; host++)); do
        host_setting $host "POOL=${*:host+1:1}"
    done
}

# cluster_job PPN PROGRAM [ARG...]: a `job` with a host for each number in the list PPN. A host has
# no pool unless `pools` gave it one.
cluster_job() {
    local path commas=${1//[^,]/}
    path=$(program "$2") || return
    # shellcheck disable=SC2016
    MPIR_CVAR_CH4_CXL_POOL=off job --hosts $((${#commas} + 1)) --ppn "$1" -- \
        sh -c 'exec "$0" "$MPIR_CVAR_CH4_CXL_HOST_ID" "$@"' "$ON_HOST" "$path" "${@:3}"
}

# expect_routes ROUTE...: those of the pairs of hosts, in the order 0-1, 0-2, ..., 1-2, ...
expect_routes() {
    expect_report "[.routes[].route] | join(\" \") == \"$*\""
}

# sent_bytes HOST_NUMBER...: what their eth0 have sent in all, by the kernel's count.
sent_bytes() {
    local host sum=0
    for host; do
        sum=$((sum + $("$ON_HOST" "host$host" cat /sys/class/net/eth0/statistics/tx_bytes)))
    done
    echo $sum
}
