"""The task runner that a config asks for."""

import joblib

from replications.common.running.cache import Cache, cache_folder
from replications.common.running.cluster import Cluster
from replications.common.running.tasks import Runner
from replications.suite.config import Parallel


def start_runner(parallel: Parallel, show_progress: bool, cache: bool = True) -> Runner:
    cluster = Cluster(parallel.scheduler) if parallel.scheduler else None
    jobs = parallel.jobs or joblib.cpu_count()
    return Runner(jobs, Cache(cache_folder()) if cache else None, show_progress, cluster)
