"""`python -m runner.upload`: send finished folders to MLflow."""

import sys
from collections.abc import Sequence
from pathlib import Path

from runner.config.schema import TrackingConfig
from runner.console import cli
from runner.record import SWEEP_RECORD, jobs_in
from runner.tracking import links
from runner.tracking.address import Address
from runner.tracking.connection import failures, open_store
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

    store = open_store(Address.of(options["uri"]), options["experiment"])
    from runner.tracking.sweeps import log_sweep
    from runner.tracking.views import save_view_of_all

    with failures(store.address):
        sent = sum(store.catch_up(job) for job in jobs)
        if (folder / SWEEP_RECORD).is_file():
            log_sweep(store, folder, store.experiment_id)
            link = links.view_link(store.experiment_id, links.view_key(jobs[-1].sweep))
        else:
            link = save_view_of_all(store, store.experiment_id)
    print(f"Uploaded {sent} of the {len(jobs)} in {options['folder']}.")
    print(links.directions(store.address, link))
    return 0


if __name__ == "__main__":
    sys.exit(cli.run_command(lambda: main(sys.argv[1:])))
