#!/usr/bin/env bash
# Runs a command beside a real one-node Slurm. Needs root, and Debian's slurmctld, slurmd,
# slurm-client, munge and iproute2.
#
# Everything runs in namespaces of its own. The network has only loopback, the machine's own Slurm
# config is untouched, and when the command ends the kernel ends every process that is left.
set -euo pipefail

if [[ $$ != 1 ]]; then
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program >/dev/null || { echo "$program is not installed" >&2; exit 1; }
    done
    [[ $EUID == 0 ]] || { echo "starting Slurm needs root" >&2; exit 1; }
    exec unshare --net --mount --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, getaddrinfo finds no address.

state=$(mktemp -d)
chmod 755 "$state"
trap 'scancel --user root; kill $(jobs -p); wait; rm -rf "$state"' EXIT
mkdir "$state"/{etc,controller,node}
node=$(hostname -s)

cat >"$state/etc/slurm.conf" <<END
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobs.txt
KillWait=2
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=32 RealMemory=64000 Gres=gpu:2
PartitionName=main Nodes=$node Default=YES State=UP
END
echo CgroupPlugin=cgroup/v1 >"$state/etc/cgroup.conf"
# Slurm hands out any files that are said to be cards.
echo "Name=gpu File=$state/card[0-1]" >"$state/etc/gres.conf"
touch "$state"/card{0,1}
# Job steps lose SLURM_CONF, so the config must be in the usual place.
mount --bind "$state/etc" /etc/slurm

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --socket "$state/munge.socket" --key-file "$state/munge.key" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2>"$state/munge.log" &
for _ in {1..50}; do [[ -S $state/munge.socket ]] || sleep 0.1; done
slurmctld -D 2>"$state/slurmctld.log" &
slurmd -D 2>"$state/slurmd.log" &

for _ in {1..60}; do
    [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]] && ready=1 && break
    sleep 0.5
done
[[ ${ready-} ]] || { tail "$state"/*.log >&2; exit 1; }

SLURM_TEST_JOBS="$state/jobs.txt" SLURM_TEST_CONF="$state/etc/slurm.conf" "$@"
