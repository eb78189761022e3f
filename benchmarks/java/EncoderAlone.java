import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.util.Bytes;

/** EncoderAlone TSV FIELDS TIMESTAMP OUTPUT: prints the user CPU seconds of a warm pass over sorted cells. */
public class EncoderAlone {
  private static final byte[] FAMILY = Bytes.toBytes("d");
  private static final int PASSES = 4;

  public static void main(String[] arguments) throws Exception {
    List<KeyValue> cells = sortedCells(arguments[0], arguments[1].split(","), Long.parseLong(arguments[2]));
    Configuration settings = HBaseConfiguration.create();
    FileSystem disk = FileSystem.getLocal(settings).getRawFileSystem();
    Path output = new Path(arguments[3]);
    long fastest = Long.MAX_VALUE;
    for (int pass = 0; pass < PASSES; pass++) {
      disk.delete(output, false);
      long started = ManagementFactory.getThreadMXBean().getCurrentThreadUserTime();
      StoreFileWriter writer =
          new StoreFileWriter.Builder(settings, CacheConfig.DISABLED, disk)
              .withFilePath(output)
              .withBloomType(BloomType.ROW)
              .withFileContext(new HFileContextBuilder().withIncludesTags(false).build())
              .build();
      for (KeyValue cell : cells) {
        writer.append(cell);
      }
      writer.close();
      fastest = Math.min(fastest, ManagementFactory.getThreadMXBean().getCurrentThreadUserTime() - started);
    }
    System.out.println(fastest / 1e9);
  }

  /** Made in the order in which they are written, so that they lie that way in memory too. */
  private static List<KeyValue> sortedCells(String tsv, String[] fields, long timestamp) throws Exception {
    List<KeyValue> cells = new ArrayList<>();
    for (String line : Files.readAllLines(Paths.get(tsv)).stream().sorted().toList()) {
      String[] values = line.split("\t");
      byte[] row = Bytes.toBytes(values[0]);
      IntStream.range(1, fields.length)
          .mapToObj(i -> new KeyValue(row, FAMILY, Bytes.toBytes(fields[i]), timestamp, Bytes.toBytes(values[i])))
          .sorted(CellComparator.getInstance())
          .forEach(cells::add);
    }
    return cells;
  }
}
