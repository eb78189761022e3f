"""A Spark job that shuffles whole rows and writes them through HFileOutputFormat2."""

import os

import pyarrow as pa

from benchmarks.contenders import BUILD, contender
from benchmarks.services import CORES
from benchmarks.trial import Output, Trial
from benchmarks.workloads import TIMESTAMP
from raybulk.sandbox.hbase import CODECS, HBase
from raybulk.sandbox.java import Artifact, Jars, add_opens
from raybulk.sandbox.setup import Setup

SPARK = Jars("spark-3.5", (Artifact("org.apache.spark:spark-sql_2.12:3.5.10"),))
# The rest of HBase's jars clash with Spark's own.
_FROM_HBASE = ("hbase-", "opentelemetry-", "disruptor", "caffeine", "protobuf-java-2.5")
_OPENED = ["java.nio", "sun.nio.ch", "java.lang", "java.lang.invoke", "java.net", "java.util", "java.io"]


@contender("spark", BUILD)
def spark(trial: Trial) -> Output:
    """Spark 3.5 in local mode on every core: a DataFrame with one partition for each region (16 for a region
    that holds most rows), sortWithinPartitions, and internal rows into HFileOutputFormat2; 6 GB heap,
    ParallelGC."""
    workload, services = trial.workload, trial.services
    hbase_jars = [
        str(jar) for jar in sorted(HBase.jars.fetch().iterdir()) if jar.name.startswith(_FROM_HBASE)
    ]
    site_files = Setup(conf=trial.folder, data=trial.folder)  # HBase looks for its codecs nowhere else
    site_files.site("hbase").update(CODECS)
    site_files.write_sites()
    paths = [str(trial.folder), SPARK.classpath(), *hbase_jars]
    classpath = services.compiled("SparkBuild", os.pathsep.join(paths))
    fields = (f"`{each.name}` {'long' if each.type == pa.int64() else 'string'}" for each in workload.schema)
    properties = {
        "spark.master": f"local[{CORES}]",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.local.dir": services.spill / "spark",
        "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": 2,
        "input": trial.input.folder,
        "output": trial.folder / "out",
        "format": workload.format.removesuffix(".gz"),
        "schema": ",".join(fields),
        "columns": ",".join(f"{column}={name}" for name, column in workload.columns.items()),
        "cuts": ",".join(sorted({*workload.splits, *workload.extra_cuts})),
        "timestamp": TIMESTAMP,
        "compression": workload.compression.upper(),
        "encoding": workload.encoding.upper(),
    }
    options = [*add_opens(_OPENED), *(f"-D{name}={value}" for name, value in properties.items())]
    trial.run(
        services.java("SparkBuild", classpath=classpath, options=options), {"SPARK_LOCAL_IP": "127.0.0.1"}
    )
    return trial.hfiles_in(trial.folder / "out")
