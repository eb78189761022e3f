import java.io.File;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.fs.HFileSystem;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.util.Bytes;

/** Reads each file with HBase's reader, prints a JSON line about it, and has HBase write its cells to FILE.java. */
public class JudgeHFiles {
  public static void main(String[] paths) throws Exception {
    Configuration conf = HBaseConfiguration.create();
    conf.setInt("RowPrefixBloomFilter.prefix_length", 3);
    conf.set("fs.defaultFS", "file:///");
    FileSystem files = FileSystem.getLocal(conf).getRawFileSystem();
    // On any other kind of file system, the reader leaves a block's checksums unchecked.
    FileSystem checked = new HFileSystem(conf, true);
    for (String path : paths) {
      try (HFile.Reader reader = HFile.createReader(checked, new Path(path), CacheConfig.DISABLED, true, conf)) {
        List<Cell> cells = new ArrayList<>();
        HFileScanner scanner = reader.getScanner(conf, false, true);
        for (boolean more = scanner.seekTo(); more; more = scanner.next()) {
          cells.add(KeyValueUtil.copyToNewKeyValue(scanner.getCell()));
        }
        int misordered = 0, notFound = 0;
        for (int at = 0; at < cells.size(); at++) {
          Cell cell = cells.get(at);
          if (at > 0 && CellComparator.getInstance().compare(cells.get(at - 1), cell) >= 0) misordered++;
          if (at % (1 + cells.size() / 2000) != 0) continue;
          scanner.seekTo(cell);
          if (!CellUtil.equals(scanner.getCell(), cell)) notFound++;
        }
        String middle = reader.midKey().map(key -> HexFormat.of().formatHex(CellUtil.cloneRow(key))).orElse("");
        System.out.printf(
            "{\"name\": \"%s\", \"digest\": \"%s\", \"entries\": %d, \"levels\": %d, \"misordered\": %d, "
                + "\"not_found\": %d, \"checksum_failures\": %d, \"middle\": \"%s\"}%n",
            new File(path).getName(), digest(cells), reader.getEntries(),
            reader.getTrailer().getNumDataIndexLevels(), misordered, notFound,
            HFile.getAndResetChecksumFailuresCount(), middle);
        rewrite(conf, files, reader, cells, new Path(path + ".java"));
      }
    }
  }

  static String digest(List<Cell> cells) throws Exception {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    for (Cell cell : cells) {
      for (byte[] field : List.of(CellUtil.cloneRow(cell), CellUtil.cloneFamily(cell),
          CellUtil.cloneQualifier(cell), Bytes.toBytes(cell.getTimestamp()), new byte[] {cell.getTypeByte()},
          CellUtil.cloneValue(cell), PrivateCellUtil.cloneTags(cell))) {
        digest.update(ByteBuffer.allocate(4).putInt(field.length).array());
        digest.update(field);
      }
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  static void rewrite(Configuration conf, FileSystem files, HFile.Reader reader, List<Cell> cells, Path path)
      throws Exception {
    byte[] bloom = reader.getHFileInfo().get(Bytes.toBytes("BLOOM_FILTER_TYPE"));
    StoreFileWriter writer = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, files)
        .withFilePath(path)
        .withBloomType(bloom == null ? BloomType.NONE : BloomType.valueOf(Bytes.toString(bloom)))
        .withFileContext(new HFileContextBuilder()
            .withCompression(reader.getTrailer().getCompressionCodec())
            .withDataBlockEncoding(reader.getDataBlockEncoding())
            .withIncludesTags(reader.getFileContext().isIncludesTags())
            .withCompressTags(true)
            .withIncludesMvcc(false)
            .build())
        .build();
    for (Cell cell : cells) writer.append(cell);
    writer.appendTrackedTimestampsToMetadata();
    writer.close();
  }
}
