"""The best 8k/1k throughput per GPU at 50 tokens/s per user or more, by month.

    curvehouse export --format parquet --out lake
    spark-submit docs/examples/spark.py lake 2026-02

It prints CSV. For a lake on S3, give s3a://bucket/prefix and add hadoop-aws.
"""

import csv
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

if len(sys.argv) != 3:
    sys.exit("usage: spark-submit spark.py LAKE FIRST_MONTH")
lake, first_month = sys.argv[1:]

spark = SparkSession.builder.appName("curvehouse").getOrCreate()

# metrics is a MAP; a number that was not measured reads as null.
metrics = F.col("metrics")
best = (
    spark.read.parquet(lake)
    # month is the partition, so earlier months' files are never opened.
    .where(F.col("month") >= first_month)
    .where((F.col("isl") == 8192) & (F.col("osl") == 1024))
    .where(metrics["median_intvty"] >= 50)
    .groupBy("month", "model", "hardware")
    .agg(
        F.count("*").alias("points"),
        F.floor(F.max(metrics["tput_per_gpu"])).alias("best_tput_per_gpu"),
    )
    .orderBy("month", "model", "hardware")
)

out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(best.columns)
out.writerows(best.collect())
spark.stop()
