"""Time gaintree and each installed peer in turn, and print the results as Markdown tables."""

import argparse
import platform
import sys
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.process import ROOT, keep_to_two_cores
from benchmarks.rows import FAILED, HEADERS, peers_of, rows_for
from benchmarks.sides import PEERS, installed
from benchmarks.workloads import WORKLOADS, Growth, Race

EXAMPLES = """examples:
  python -m benchmarks                          every race against peers, and start-up times
  python -m benchmarks fit cart --peers sklearn
  python -m benchmarks fit-200k --peers         gaintree alone
  python -m benchmarks command --earlier ../released/bin/python --peers earlier
  python -m benchmarks memory corner feature --repeats 1
"""


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add("workloads", nargs="*", help="names, their first words, or patterns such as '*adult'")
    add("--list", action="store_true", help="name the workloads and stop")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all that are installed")
    add("--repeats", type=int, default=3, help="timed runs of each side, after a warm-up (3)")
    add("--enough", type=float, default=10, help="seconds of timed runs after which a side stops (10)")
    add("--earlier", type=Path, metavar="PYTHON", help="of an environment with an earlier release, as a peer")
    add("--seed", type=int, default=0, help="of the tables (0)")
    add("--scale", type=float, default=1.0, help="multiplies the size of the large generated tables (1)")
    add(
        "--through",
        nargs="+",
        choices=["library", "command"],
        default=["library", "command"],
        help="for corners",
    )
    add("--timeout", type=float, default=900, help="seconds that one process may take (900)")
    add(
        "--data",
        type=Path,
        default=ROOT.parent / "shared" / "data",
        help="holds index.json, adult.csv and so on",
    )
    add("--rscript", default="Rscript", help="the Rscript that has rpart and C50")
    add("--weka", type=Path, default=Path("/usr/share/java/weka.jar"), help="Weka's jar")
    options = parser.parse_args(arguments)
    if min(options.repeats, options.enough, options.scale, options.timeout) <= 0:
        parser.error("--repeats, --enough, --scale and --timeout must be above 0")
    if options.earlier:
        if not options.earlier.is_file():
            parser.error(f"there is no interpreter at {options.earlier}")
        options.earlier = options.earlier.absolute()  # resolving the link would leave its environment
    else:
        options.peers = [peer for peer in options.peers if peer != "earlier"]

    chosen: list[str] = []
    for pattern in options.workloads:
        matches = [name for name in WORKLOADS if fnmatch(name, pattern) or fnmatch(name, f"{pattern}-*")]
        if not matches:
            parser.error(f"no workload is called {pattern}; --list names them")
        chosen += matches
    usual = [name for name in WORKLOADS if options.list or not isinstance(WORKLOADS[name], Growth)]
    options.workloads = [name for name in WORKLOADS if name in (chosen or usual)]
    options.data, options.weka = options.data.resolve(), options.weka.resolve()
    if Path(options.rscript).is_file():
        options.rscript = str(Path(options.rscript).absolute())
    return options


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    if options.list:
        print(*options.workloads, sep="\n")
        return 0
    keep_to_two_cores()
    workloads = {name: WORKLOADS[name] for name in options.workloads}
    races = {name: race for name, race in workloads.items() if isinstance(race, Race)}
    wanted = {peer for workload in workloads.values() for peer in peers_of(workload)}
    absent = [peer for peer in options.peers if peer in wanted and not installed(peer, options)]
    options.peers = [peer for peer in options.peers if peer not in absent]
    tables = {name: race.work.data.file for name, race in races.items() if race.work.data.file}
    lacking = [name for name, file in tables.items() if not (options.data / f"{file}.csv").is_file()]

    print(
        f"{platform.system()} {platform.machine()}, two cores, Python {platform.python_version()}.", end=" "
    )
    print(f"Medians of up to {options.repeats}, seed {options.seed}, scale {options.scale:g}.")
    print(f"A side is not run again once it has taken {options.enough:g} s. Commands warm up on a few rows.")
    if wanted:
        print("Ratio is their time over ours; pairs are ours / theirs.")
    if absent:
        print(f"Not installed: {', '.join(PEERS[peer] for peer in absent)}.")
    if lacking:
        print(f"Left out, since their tables are not in {options.data}: {', '.join(lacking)}.")

    header, failed = None, False
    for name, workload in workloads.items():
        if name in lacking:
            continue
        if header != HEADERS[type(workload)]:
            header = HEADERS[type(workload)]
            print("\n|", " | ".join(header), "|\n|" + "---|" * len(header), flush=True)
        for row in rows_for(name, workload, options):
            print("|", " | ".join(row), "|", flush=True)
            failed |= any(cell.startswith(FAILED) for cell in row)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
