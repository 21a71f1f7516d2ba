"""`python -m runner.upload`: send finished folders to MLflow."""

import sys
from collections.abc import Sequence
from pathlib import Path

from runner.config.schema import TrackingConfig
from runner.console import cli
from runner.record import jobs_in
from runner.tracking import address, keep_local
from trees import InputError

USAGE = """
Send a run's or a sweep's folder to MLflow. What is already there is not sent again.

  python -m runner.upload FOLDER [uri=http://host:5000] [experiment=gaintree]

uri defaults to MLFLOW_TRACKING_URI, then outputs/mlflow.db.
"""


def main(argv: Sequence[str]) -> int:
    options = cli.read_options(argv, USAGE, folder=None, uri=None, experiment=TrackingConfig.experiment)
    if options["folder"] is None:
        raise InputError("Name the folder to upload: python -m runner.upload FOLDER")
    folder = Path(options["folder"]).absolute()
    jobs = jobs_in(folder)
    if not jobs:
        raise InputError(f"There is no run in {options['folder']}.")

    keep_local()
    from runner.tracking.store import Store, failures

    uri = address.resolve(options["uri"])
    with failures(uri):
        store = Store(address.reveal(uri), options["experiment"])
        sent = sum(store.catch_up(job) for job in jobs)
        if (folder / "comparison.html").is_file():
            store.attach_comparison(
                folder, [p for p in folder.iterdir() if p.suffix in (".csv", ".html", ".png", ".svg")]
            )
        store.save_view(jobs[0].sweep)
        link = address.table_link(address.ui_address(uri), store.experiment_id, jobs[0].sweep)
    print(f"Uploaded {sent} of the {len(jobs)} in {options['folder']}.")
    print(address.directions(uri, link))
    return 0


if __name__ == "__main__":
    sys.exit(cli.run_command(lambda: main(sys.argv[1:])))
