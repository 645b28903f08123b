#!/bin/bash
# The docs' Slurm arrays, under Debian's Slurm on this one machine. Its daemons belong to this
# script, and listen on the loopback address alone.
. "$(dirname "$0")/common.sh"

[ -z "$QUICK" ] || skip "it installs and starts Slurm"
node=$(hostname -s)
[[ $(getent ahostsv4 "$(hostname)") == 127.* ]] || skip "this machine's name is not a loopback address"
tools/setup.sh +slurmctld +slurmd +slurm-client +munge
PATH=$PATH:/usr/sbin

read -r controller_port node_port < <("$PYTHON" -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(s.getsockname()[1] for s in sockets))')
export SLURM_CONF=$WORK/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$WORK/munge.socket
StateSaveLocation=$WORK/state
SlurmdSpoolDir=$WORK/spool
SlurmctldPidFile=$WORK/slurmctld.pid
SlurmdPidFile=$WORK/slurmd.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=$node CPUs=2
PartitionName=all Nodes=$node Default=YES
CONF

daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$WORK"' EXIT
start() {
    "$@" >>"$WORK/daemons.log" 2>&1 &
    daemons+=($!)
}
# within SECONDS COMMAND...
within() {
    for _ in $(seq "$1"); do "${@:2}" && return || sleep 1; done
    return 1
}
is_idle() { [ "$(sinfo -h -o %T 2>/dev/null)" = idle ]; }

mkdir "$WORK/state" "$WORK/spool"
chmod 711 "$WORK"
mungekey --keyfile "$WORK/munge.key"
start munged --foreground --key-file "$WORK/munge.key" --socket "$WORK/munge.socket" \
    --pid-file "$WORK/munged.pid" --seed-file "$WORK/munged.seed"
within 10 test -S "$WORK/munge.socket" && start slurmctld -D && start slurmd -D && within 30 is_idle ||
    { tail "$WORK/daemons.log"; skip "Slurm does not start here"; }

# merges_alike COMMAND...: an array of 4 shards, and a job that waits for it and merges them.
merges_alike() {
    local nnref job
    nnref=$(realpath "$NNREF")
    "$nnref" "$@" --json >"$WORK/single.json" || [ $? = 1 ]
    job=$(sbatch --parsable --array=1-4 -o "$WORK/%A-%a.log" --wrap "$(printf '%q ' "$nnref" "$@") \
        --threads 1 --shard \$SLURM_ARRAY_TASK_ID/4 -o $WORK/$1\$SLURM_ARRAY_TASK_ID.json")
    timeout 300 sbatch --quiet --wait --dependency="afterok:$job" -o "$WORK/merge.log" \
        --wrap "$(printf %q "$nnref") merge $WORK/$1?.json --json >$WORK/merged.json" || [ $? = 1 ]
    cmp "$WORK/single.json" "$WORK/merged.json"
    echo "$1: an array of 4 under $(sinfo --version) merges into the report of one run, byte for byte"
}

merges_alike compare testdata/digits_{f32,int8}.tflite --inputs testdata/images
merges_alike diff testdata/digits_int8.tflite testdata/dumps/{xnnpack,planted,xnnpack,xnnpack,planted}
