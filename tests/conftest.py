"""Real Dask worker processes on loopback."""

import logging

import pytest


@pytest.fixture(scope="session")
def dask_client():
    """A client of two workers, which are restarted if they die. It is not Dask's default client."""
    from distributed import Client, LocalCluster

    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(**settings, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def scheduler(dask_client):
    return dask_client.scheduler.address
