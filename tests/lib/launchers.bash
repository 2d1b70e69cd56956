# shellcheck shell=bash
# Open MPI's launcher and Slurm on the first two hosts of cluster.bash. Both are Debian's packages,
# unpacked into the build folder. Slurm checks no credentials, so it runs in the namespaces only.

LAUNCHERS=$BUILD/launchers
SLURM_LIBRARIES=$LAUNCHERS/usr/lib/x86_64-linux-gnu/slurm-wlm

fetch_launchers() {
    is_debian_12 || return 0
    install_packages libopenmpi3 openmpi-common libpmix-dev libhwloc15 liblz4-1 libnuma1 libpam0g \
        libreadline8 libdbus-1-3 libjson-c5 liblua5.1-0 libmunge2 libyaml-0-2
    unpack_packages "$LAUNCHERS" openmpi-bin slurmctld slurmd slurm-client slurm-wlm-basic-plugins
}

needs_launchers() {
    needs_namespaces
    [[ -d $LAUNCHERS ]] || skip "needs the packages of Debian 12"
}

# Prints the path of a program that stands in for ssh.
remote_shell() {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nhost=$1\nshift\nexec "%s" "$host" sh -c "$*"\n' "$ON_HOST" >"$CLUSTER/shell"
    chmod +x "$CLUSTER/shell"
    echo "$CLUSTER/shell"
}

# Each of these three runs PROGRAM [ARG...] with two ranks on each of two hosts.

hydra_job() {
    limited "$ON_HOST" switch mpiexec -launcher rsh -launcher-exec "$(remote_shell)" -genvnone \
        -hosts host0:2,host1:2 "$@"
}

open_mpi_job() {
    limited "$ON_HOST" switch "$LAUNCHERS/usr/bin/orterun" --allow-run-as-root --bind-to none \
        --mca plm_rsh_agent "$(remote_shell)" --mca orte_launch_agent "$LAUNCHERS/usr/bin/orted" \
        --mca oob_tcp_if_include 10.77.0.0/24 --host host0:2,host1:2 "$@"
}

# slurm_job PMI PROGRAM [ARG...]
slurm_job() {
    # shellcheck disable=SC2016
    limited "$ON_HOST" switch "${SLURM[@]}" "$LAUNCHERS/usr/bin/srun" --quiet "--mpi=$1" --nodes 2 \
        --ntasks-per-node 2 --overcommit sh -c 'exec "$0" "$SLURMD_NODENAME" "$@"' "$ON_HOST" "${@:2}"
}

# daemon HOST PROGRAM [ARG...]: stop_cluster ends it.
daemon() {
    "$ON_HOST" "$1" "${SLURM[@]}" "$LAUNCHERS/usr/sbin/$2-wlm" -D "${@:3}" </dev/null \
        &>"$CLUSTER/$1-$2.log" 3>&- &
    echo $! >"$CLUSTER/$1-$2.pid"
}

# Starts Slurm, unless an earlier test of the file has.
needs_slurm() {
    local folder=$CLUSTER/slurm host
    needs_launchers
    ((EUID == 0)) || skip "Slurm needs root"
    SLURM=(env "SLURM_CONF=$folder/slurm.conf" "LD_LIBRARY_PATH=$SLURM_LIBRARIES")
    [[ ! -d $folder ]] || return 0
    mkdir -p "$folder"/{state,host0,host1}
    cat >"$folder/slurm.conf" <<EOF
ClusterName=test
SlurmctldHost=switch
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
PluginDir=$SLURM_LIBRARIES
StateSaveLocation=$folder/state
SlurmctldPidFile=$folder/state/pid
SlurmdSpoolDir=$folder/%n
SlurmdPidFile=$folder/%n/pid
TmpFS=$folder/%n
SlurmdParameters=config_overrides
NodeName=host[0-1] CPUs=2
PartitionName=all Nodes=ALL Default=YES
EOF
    # This one asks nothing of the machine as long as no job uses it.
    echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
    daemon switch slurmctld
    for host in host0 host1; do
        daemon $host slurmd -N $host -d "$LAUNCHERS/usr/sbin/slurmstepd-wlm"
    done
    slurm_job none true || fail "Slurm does not start: $(cat "$CLUSTER"/*.log)"
}
