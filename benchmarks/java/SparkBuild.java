import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.HFileOutputFormat2;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import scala.Tuple2;

/** Builds HFiles from rows whose first field is the key. System properties describe the job. */
public class SparkBuild {
  /** A column with no qualifier takes it from the row's second field. */
  record Source(byte[] family, byte[] qualifier, int field, boolean isLong) implements Serializable {}

  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder().appName("benchmark").getOrCreate();
    spark.sparkContext().setLogLevel("WARN");
    Dataset<Row> rows = read(spark);
    Source[] sources = sources(rows.schema());
    String[] cuts = System.getProperty("cuts").split(",");
    long timestamp = Long.getLong("timestamp");
    Column[] order =
        sources[0].qualifier() == null
            ? new Column[] {col("key"), col("qualifier")}
            : new Column[] {col("key")};

    rows.repartition(cuts.length + 1, partition(cuts, 0, cuts.length))
        .sortWithinPartitions(order)
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .flatMapToPair(row -> cells(row, sources, timestamp))
        .saveAsNewAPIHadoopFile(
            System.getProperty("output"),
            ImmutableBytesWritable.class,
            Cell.class,
            HFileOutputFormat2.class,
            outputSettings(spark));
    spark.stop();
  }

  private static Dataset<Row> read(SparkSession spark) {
    DataFrameReader reader = spark.read().schema(System.getProperty("schema"));
    String format = System.getProperty("format");
    reader =
        switch (format) {
          case "tsv" -> reader.format("csv").option("sep", "\t");
          case "jsonl" -> reader.format("json");
          default -> reader.format(format);
        };
    return reader.load(System.getProperty("input"));
  }

  private static Source[] sources(StructType schema) {
    return Arrays.stream(System.getProperty("columns").split(","))
        .map(column -> column.split("[:=]"))
        .sorted(Comparator.comparing((String[] parts) -> parts[0]).thenComparing(parts -> parts[1]))
        .map(
            parts ->
                new Source(
                    Bytes.toBytes(parts[0]),
                    parts[1].equals("*") ? null : Bytes.toBytes(parts[1]),
                    schema.fieldIndex(parts[2]),
                    schema.apply(parts[2]).dataType() == DataTypes.LongType))
        .toArray(Source[]::new);
  }

  /** A binary search among the cuts, as an expression that Spark compiles. */
  private static Column partition(String[] cuts, int first, int last) {
    if (first == last) {
      return lit(hashingTo(first, cuts.length + 1));
    }
    int middle = (first + last) / 2;
    return when(col("key").lt(cuts[middle]), partition(cuts, first, middle))
        .otherwise(partition(cuts, middle + 1, last));
  }

  /** Spark hashes the partitioning value, which would put some ranges together and leave others empty. */
  private static int hashingTo(int partition, int partitions) {
    int value = 0;
    while (Math.floorMod(Murmur3_x86_32.hashInt(value, 42), partitions) != partition) {
      value++;
    }
    return value;
  }

  private static Iterator<Tuple2<ImmutableBytesWritable, Cell>> cells(
      InternalRow row, Source[] sources, long timestamp) {
    byte[] key = row.getBinary(0);
    ImmutableBytesWritable writable = new ImmutableBytesWritable(key);
    List<Tuple2<ImmutableBytesWritable, Cell>> cells = new ArrayList<>();
    for (Source source : sources) {
      int field = source.field();
      if (!row.isNullAt(field)) {
        byte[] qualifier = source.qualifier() == null ? row.getBinary(1) : source.qualifier();
        byte[] value = source.isLong() ? Bytes.toBytes(row.getLong(field)) : row.getBinary(field);
        cells.add(new Tuple2<>(writable, new KeyValue(key, source.family(), qualifier, timestamp, value)));
      }
    }
    return cells.iterator();
  }

  private static Configuration outputSettings(SparkSession spark) {
    Configuration settings = HBaseConfiguration.create(spark.sparkContext().hadoopConfiguration());
    settings.set("hbase.mapreduce.hfileoutputformat.table.name", "rows");
    settings.set("hbase.mapreduce.hfileoutputformat.compression", System.getProperty("compression").toLowerCase());
    settings.set("hbase.mapreduce.hfileoutputformat.datablock.encoding", System.getProperty("encoding"));
    List<String> blooms = new ArrayList<>();
    for (String column : System.getProperty("columns").split(",")) {
      blooms.add("rows%3B" + column.split(":")[0] + "=ROW");
    }
    settings.set("hbase.hfileoutputformat.families.bloomtype", String.join("&", blooms));
    settings.setBoolean("hbase.bulkload.locality.sensitive.enabled", false);
    return settings;
  }
}
