"""Real Dask worker processes on loopback."""

import logging
import os
from unittest import mock

import pytest


def local_cluster():
    """Two workers of one thread each, which are restarted if they die."""
    from distributed import LocalCluster

    # Starting them sets OMP_NUM_THREADS=1 in this process too, which would take the threads from what follows.
    with mock.patch.dict(os.environ):
        return LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        )


@pytest.fixture(scope="session")
def dask_client():
    """It is not Dask's default client."""
    from distributed import Client

    with local_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def scheduler(dask_client):
    return dask_client.scheduler.address
