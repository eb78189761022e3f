import java.io.BufferedReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.cassandra.io.sstable.CQLSSTableWriter;

/** CqlWriter FOLDER CREATE_TABLE INSERT TSV...: rows of text columns to SSTables. */
public class CqlWriter {
  public static void main(String[] arguments) throws Exception {
    try (CQLSSTableWriter writer =
        CQLSSTableWriter.builder()
            .inDirectory(arguments[0])
            .forTable(arguments[1])
            .using(arguments[2])
            .withMaxSSTableSizeInMiB(128)
            .build()) {
      for (int file = 3; file < arguments.length; file++) {
        try (BufferedReader lines = Files.newBufferedReader(Path.of(arguments[file]))) {
          for (String line; (line = lines.readLine()) != null; ) {
            List<ByteBuffer> values = new ArrayList<>();
            for (String field : line.split("\t", -1)) {
              values.add(ByteBuffer.wrap(field.getBytes(StandardCharsets.UTF_8)));
            }
            writer.rawAddRow(values);
          }
        }
      }
    }
    // Cassandra's classes leave threads running.
    System.exit(0);
  }
}
