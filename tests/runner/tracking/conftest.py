"""Stores as other versions left them."""

import tarfile
from pathlib import Path

import pytest
import sqlalchemy


@pytest.fixture(scope="session")
def unpack_released():
    """Unpacks what gaintree 0.1.0 wrote in /tmp/project, but for the path it was installed from, for:

    python -m runner -m dataset=fish prune=none algo.max_depth=1,null cv.folds=2 name=released
    """

    def unpack(folder):
        with tarfile.open(Path(__file__).with_name("outputs-0.1.0.tar.xz")) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        return folder / "outputs"

    return unpack


@pytest.fixture(scope="session")
def make_older():
    """Gives a database the schema of MLflow 3.10, by MLflow's own migrations."""
    from alembic import command
    from mlflow.store.db.utils import InitialBase, _get_alembic_config

    def make(uri):
        engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
        InitialBase.metadata.create_all(engine)
        config = _get_alembic_config(uri)
        with engine.begin() as config.attributes["connection"]:
            command.upgrade(config, "1b5f0d9ad7c1")
            config.attributes["connection"].exec_driver_sql(
                "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage) "
                "VALUES (70, 'earlier work', 's3://bucket/70', 'active')"
            )
        return uri

    return make
