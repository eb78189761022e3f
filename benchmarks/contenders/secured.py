"""raybulk on a cluster with Kerberos, to compare with `raybulk-load-cold`."""

import copy
import os
from dataclasses import replace
from unittest.mock import patch

from benchmarks.contenders import LOAD, contender, own
from benchmarks.trial import Output, Trial
from raybulk.sandbox import HBase, Hdfs
from raybulk.sandbox.kerberos import keytab, secured


@contender("raybulk-load-kerberos", LOAD, lambda workload: workload.name == "reference")
def load_with_kerberos(trial: Trial) -> Output:
    """As raybulk-load-cold, with Kerberos at the level `authentication` and ACLs, from a ticket cache."""
    sandbox = trial.services.sandbox("kerberos", secured(Hdfs(), HBase(heap="4g")))
    trial.services.ray(trial.workload.object_store_bytes)  # before the copy, so that the original stops it
    services = copy.copy(trial.services)
    services.hbase = sandbox
    trial.cleanup.enter_context(patch.dict(os.environ, sandbox.status().env))
    trial = replace(trial, services=services)
    table = trial.table()
    own.run_cold(trial, own.command(trial, "load", {"to": trial.url(table)}))
    # Only HBase may read the files that it has taken.
    with patch.dict(os.environ, KRB5_CLIENT_KTNAME=str(keytab(sandbox.conf, "hbase"))):
        return trial.cells_of(table)
