#!/usr/bin/env bash
# Run a sweep on a real one-node Slurm: two jobs finish, one is cancelled and one runs out of time.
# Needs Debian's slurm-wlm, root, and gaintree with its slurm extra. It takes about two minutes.
# The daemons are this script's own: they listen on the loopback address, and keep to a temporary folder.
set -euo pipefail

host=$(hostname -s)
if [[ $(getent ahostsv4 "$host") != 127.0.0.1* ]]; then
  echo "Slurm listens on the address of $host, which must be 127.0.0.1 in /etc/hosts." >&2
  exit 1
fi

scratch=$(mktemp -d)
started=()
finish() {
  scancel --me 2>/dev/null && until_true is_idle || true
  kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}
trap finish EXIT
cd "$scratch"
mkdir -p state spool mine/algo

read -r control_port node_port < <(python -c '
import socket
free = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(one.getsockname()[1] for one in free))')
export SLURM_CONF=$scratch/slurm.conf
cat >slurm.conf <<EOF
ClusterName=gaintree
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$control_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
KillWait=5
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
EOF

until_true() {
  for _ in $(seq 300); do "$@" && return; sleep 1; done
  echo "Gave up waiting for: $*" >&2
  tail -n 20 ./*.log >&2
  return 1
}
is_idle() { [[ $(sinfo -h -o %T 2>/dev/null) == idle ]]; }

mungekey --create --keyfile munge.key
munged --foreground --force --key-file "$scratch/munge.key" --socket "$scratch/munge.socket" \
  --pid-file "$scratch/munge.pid" --seed-file "$scratch/munge.seed" &>munge.log &
started+=($!)
until_true test -S munge.socket
slurmctld -D &>slurmctld.log &
started+=($!)
slurmd -D &>slurmd.log &
started+=($!)
until_true is_idle

cat >mine/sleeper.py <<'EOF'
import time

from sklearn.dummy import DummyClassifier


class Sleeper(DummyClassifier):
    def fit(self, X, y):
        time.sleep(3600)
EOF
echo "_target_: sleeper.Sleeper" | tee mine/algo/cancelled.yaml >mine/algo/late.yaml

python -m runner -cd mine -m dataset=iris algo=cancelled,late,cart,c45 name=study \
  hydra/launcher=submitit_slurm hydra.launcher.timeout_min=1 hydra.launcher.signal_delay_s=5 &
sweep=$!
started+=("$sweep")
until_true test -f outputs/sweeps/study/0/job.json
scancel "$(squeue -h -r -o %i | grep '_0$')"
wait "$sweep" && status=0 || status=$?

MLFLOW_DISABLE_TELEMETRY=true python - "$status" <<'EOF'
import json
import sys
from pathlib import Path

from mlflow import MlflowClient

expected = {"cancelled": "FAILED", "late": "FAILED", "cart": "FINISHED", "c45": "FINISHED"}
jobs = [json.loads(path.read_text()) for path in Path("outputs/sweeps/study").glob("*/job.json")]
assert {job["params"]["algo"]: job["status"] for job in jobs} == expected, jobs
client = MlflowClient("sqlite:///outputs/mlflow.db")
runs = client.search_runs([client.get_experiment_by_name("gaintree").experiment_id])
assert {run.data.params["algo"]: run.info.status for run in runs if "job_id" in run.data.tags} == expected
assert Path("outputs/sweeps/study/leaderboard.csv").is_file()
assert sys.argv[1] == "1", "A sweep with failed jobs must exit with 1."
print("The sweep ran on Slurm as it should.")
EOF
