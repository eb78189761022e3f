import java.io.*;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.mapreduce.*;
import org.apache.hadoop.hbase.tool.BulkLoadHFilesTool;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * HBase's own tools and client in one JVM, which starts once. Each line of input is a command with NUL between
 * its words. Each answer ends with a line that holds "=" and an exit code.
 */
public class HBaseTools {
  static Connection connection;
  static PrintStream out = System.out;

  static int run(String command, String[] words) throws Exception {
    Configuration conf = HBaseConfiguration.create();
    conf.setInt("mapreduce.task.io.sort.mb", 4);
    Tool tool = switch (command) {
      case "importtsv" -> new ImportTsv();
      case "completebulkload" -> new BulkLoadHFilesTool(conf);
      case "export" -> new Export();
      case "import" -> new Import();
      case "copytable" -> new CopyTable();
      case "rowcounter" -> new RowCounter();
      default -> null;
    };
    if (tool != null) return ToolRunner.run(conf, tool, words);
    try (Table table = connection.getTable(TableName.valueOf(words[0]))) {
      if (command.equals("fill")) fill(table);
      else dump(table);
    }
    return 0;
  }

  /** Versions, each kind of marker, a TTL, binary keys and empty values. */
  static void fill(Table table) throws IOException {
    byte[] a = {'a'}, b = {'b'}, q = {'q'}, none = {};
    List<Put> puts = new ArrayList<>();
    for (int n = 0; n < 40; n++) {
      Put put = new Put(Bytes.toBytes(String.format("r%02d", n)));
      for (int time = 100; time <= 300; time += 100) put.addColumn(a, q, time + n, Bytes.toBytes(n + "@" + time));
      puts.add(n % 3 == 0 ? put.addColumn(b, none, 150, none) : put);
    }
    puts.add(new Put(new byte[] {0, -1}).addColumn(b, new byte[] {-1, ':'}, 5, new byte[70000]));
    table.put(puts);
    table.delete(new Delete(Bytes.toBytes("r03"), 250));
    table.delete(new Delete(Bytes.toBytes("r11")).addColumns(a, q, 1000));
    table.delete(new Delete(Bytes.toBytes("r22")).addColumn(a, q, 322));
    table.delete(new Delete(Bytes.toBytes("r33")).addFamilyVersion(a, 233));
  }

  static void dump(Table table) throws IOException {
    for (Result result : table.getScanner(new Scan().setRaw(true).readAllVersions())) {
      for (Cell cell : result.rawCells()) {
        byte[][] parts = {CellUtil.cloneRow(cell), CellUtil.cloneFamily(cell), CellUtil.cloneQualifier(cell),
          Bytes.toBytes("" + cell.getTimestamp()), Bytes.toBytes(cell.getType().name()), CellUtil.cloneValue(cell),
          PrivateCellUtil.cloneTags(cell)};
        out.println(String.join("\t", Arrays.stream(parts).map(Bytes::toStringBinary).toList()));
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.setOut(System.err);
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.client.rpc.codec", "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags");
    connection = ConnectionFactory.createConnection(conf);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split("\0", -1);
      int code = 1;
      try {
        code = run(words[0], Arrays.copyOfRange(words, 1, words.length));
      } catch (Exception error) {
        error.printStackTrace();
      }
      out.println("=" + code);
    }
    System.exit(0);
  }
}
