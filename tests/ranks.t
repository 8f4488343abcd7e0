#!/usr/bin/env python3
"""Launchers other than Open MPI's, summaries of all ranks, and the cores that a process may use."""
import json
import math
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, events_in, report_of, workflow
from tap import CONFIG, SAGITTA, Skip, contents, expect, main, run, sagitta, test, write_csv


def mpich(rank, count):
    return {"PMI_RANK": str(rank), "PMI_SIZE": str(count), "MPI_LOCALRANKID": str(rank)}


def sbatch(rank, count):
    return {"SLURM_JOB_ID": "7", "SLURM_PROCID": str(rank), "SLURM_NTASKS": str(count), "SLURM_LOCALID": "0"}


def srun(rank, count):
    return {**sbatch(rank, 64), "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": str(count)}


def launch(launcher, count, *arguments, output="out", together=True):
    def one(rank):
        return sagitta("run", "w.yaml", "--backend", "cpu", "--threads", 1, "--output", output, "--report", "r.json",
                       *arguments, env=launcher(rank, count)).stdout
    with ThreadPoolExecutor(count if together else 1) as pool:
        printed = "".join(pool.map(one, range(count)))
    assert printed.count(" events in ") == 1 and not list(Path(output).glob(".*"))
    return json.loads(Path("r.json").read_text())


@test
def ranks_share_the_events_under_each_launcher():
    whole = report_of(output="whole")
    for launcher, count, together in (mpich, 3, True), (srun, 4, True), (srun, 2, False):
        merged = launch(launcher, count, "--overwrite", together=together)
        assert contents("out") == contents("whole")
        assert (merged["events"], merged["ranks"], "shard" in merged) == (20, count, False)
        assert [step["rows"] for step in merged["steps"]] == [step["rows"] for step in whole["steps"]]
    assert launch(mpich, 2, "--shard", "1/3", output="third")["shard"] == "1-of-3"
    assert events_in("third") == list(range(1, 20, 3))


@test
def a_batch_script_or_a_shell_is_no_rank():
    for env in (sbatch(0, 4), {**sbatch(0, 4), "SLURM_STEP_ID": "4294967290"}, {**srun(0, 4), "SLURM_PTY_PORT": "1"},
                {**srun(1, 4), "SAGITTA_ALONE": "1"}, {**sbatch(0, 4), **mpich(0, 1)}):
        assert report_of(env=env)["events"] == 20
    expect(run("w.yaml", env=mpich(4, 4), status=2).stderr, "PMI_RANK: found '4'")


@test
def ranks_with_a_shard_each_are_told_what_is_missing():
    workflow()
    for rank, status in (0, 0), (1, 2):
        done = sagitta("run", "w.yaml", "--output", "out", "--shard", f"{rank}/2", env=srun(rank, 2), status=status)
    expect(done.stderr, "leave --shard out")
    sagitta("run", "w.yaml", "--output", "out", "--resume")
    assert events_in() == list(range(20))


def assert_close(found, expected, where=""):
    if isinstance(expected, dict):
        assert list(found) == list(expected), where
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, (one, other) in enumerate(zip(found, expected)):
            assert_close(one, other, f"{where}/{index}")
    else:
        assert found == expected or math.isclose(found, expected, rel_tol=1e-5, abs_tol=1e-9), (where, found, expected)


@test
def the_physics_report_covers_all_ranks():
    workflow(f"version: 1\ninclude: {CONFIG}/demo.yaml\nsteps:\n  events: {{count: 4, particles: 40, pileup: 2}}\n")
    run("w.yaml", "--report", "whole.json", output="whole")
    expected = {step["name"]: step.get("summary") for step in json.loads(Path("whole.json").read_text())["steps"]}
    for flags in (), ("--resume",):
        found = {step["name"]: step.get("summary") for step in launch(mpich, 3, *flags)["steps"]}
        assert_close(json.loads(json.dumps(found).replace('"out/', '"whole/')), expected)
        assert_close(*(json.loads(Path(folder, "performance.json").read_text()) for folder in ("out", "whole")))
        expect(Path("out/performance.html").read_text(), 'id="display"')


@test
def a_summary_that_cannot_be_merged_is_given_by_rank():
    workflow(CHAIN + "  ledger: {plugin: ledger}\n")
    assert launch(mpich, 2)["steps"][-1]["summary"] == {"seen (rank 0)": 10, "seen (rank 1)": 10}


@test
def a_validation_counts_the_tracks_of_all_ranks():
    for event in range(3):
        write_csv(f"in/event{event}-tracks.csv", "x,y,z,px,py,pz,q", [(0, 0, 0, 1, event, i / 3, 1) for i in range(4)])
    text = f"version: 1\ninclude: {CONFIG}/validate-navigation.yaml\nsteps:\n  events: {{path: in}}\n"
    whole = report_of(text=text, output="whole")["steps"][-1]["summary"]
    assert launch(srun, 3)["steps"][-1]["summary"] == whole and whole["tracks"] == 12


@test
def threads_follow_the_affinity():
    done = subprocess.run([SAGITTA, "devices"], capture_output=True, text=True, check=True,
                          preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    expect(done.stdout.splitlines()[0], " 1 compute units")


@test
def threads_follow_a_quota():
    """In a mount namespace of its own, with made-up files in place of the control groups."""
    def threads(groups, files):
        Path("groups").write_text(groups)
        script = "mount -t tmpfs none /sys/fs/cgroup && mount --bind groups /proc/$$/cgroup"
        for name, text in files.items():
            script += f" && mkdir -p /sys/fs/cgroup/{Path(name).parent} && echo {text} >/sys/fs/cgroup/{name}"
        if subprocess.run(["sh", "-c", f"unshare -rm sh -c {shlex.quote(script)}"], capture_output=True).returncode:
            raise Skip("no mount namespace to be had")
        subprocess.run(["unshare", "-rm", "sh", "-c", script + ' && exec "$@"', "sh", SAGITTA, "check", workflow(),
                        "--backend", "cpu", "--report", "r.json"], check=True, capture_output=True)
        return json.loads(Path("r.json").read_text())["threads"]
    cores = len(os.sched_getaffinity(0))
    assert threads("0::/a/b\n", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}) == 1
    assert threads("0::/a\n", {"a/cpu.max": "150000 100000"}) == min(cores, 2)
    assert threads("0::/\n", {"cpu.max": "max 100000"}) == cores
    assert threads("3:cpuset:/\n2:cpu,cpuacct:/docker/1\n", {"cpu/cpu.cfs_quota_us": 1000, "cpu/cpu.cfs_period_us": 1000}) == 1
    assert threads("2:cpu:/\n", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 1000}) == cores


main()
