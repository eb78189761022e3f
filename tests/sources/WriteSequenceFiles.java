import java.util.function.IntFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.ResultSerialization;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.*;
import org.apache.hadoop.io.compress.*;

/** Writes the files of test_sequence.py with Hadoop's own writer. The argument is their folder. */
public class WriteSequenceFiles {
  static final Configuration conf = new Configuration();
  static String folder;

  static void write(String name, CompressionType type, CompressionCodec codec, int count,
      IntFunction<Object> key, IntFunction<Object> value) throws Exception {
    Metadata metadata = new Metadata();
    metadata.set(new Text("note"), new Text("x".repeat(300)));
    if (codec instanceof org.apache.hadoop.conf.Configurable configurable) configurable.setConf(conf);
    try (Writer writer = SequenceFile.createWriter(conf, Writer.file(new Path(folder, name)),
        Writer.keyClass(key.apply(0).getClass()), Writer.valueClass(value.apply(0).getClass()),
        Writer.compression(type, codec), Writer.metadata(metadata), Writer.syncInterval(2000))) {
      for (int n = 0; n < count; n++) writer.append(key.apply(n), value.apply(n));
    }
  }

  static void plain(String name, int count, IntFunction<Object> value) throws Exception {
    write(name, CompressionType.NONE, null, count, n -> NullWritable.get(), value);
  }

  static Result row(int n) {
    byte[] row = ("r" + n).getBytes(), family = "f".getBytes(), none = new byte[0];
    Tag[] tags = {new ArrayBackedTag(TagType.TTL_TAG_TYPE, new byte[] {0, 0, 0, 0, 0, 0, 0, 9})};
    return Result.create(new Cell[] {
      new KeyValue(row, family, none, 7, KeyValue.Type.DeleteFamily),
      new KeyValue(row, family, new byte[] {-1}, 1L << 50, ("v" + n).getBytes(), tags),
    });
  }

  public static void main(String[] arguments) throws Exception {
    folder = "file://" + arguments[0];
    conf.setInt("io.seqfile.compress.blocksize", 4000);
    conf.setStrings("io.serializations", conf.get("io.serializations"), ResultSerialization.class.getName());
    IntFunction<Object> key = n -> new LongWritable(n), text = n -> new Text("é".repeat(n % 100));
    write("none", CompressionType.NONE, null, 300, key, text);
    // Gzip and Zstandard need native Hadoop; the public files have them.
    CompressionCodec[] codecs = {
      new DefaultCodec(), new BZip2Codec(), new SnappyCodec(), new Lz4Codec()
    };
    for (CompressionCodec codec : codecs) {
      for (CompressionType type : new CompressionType[] {CompressionType.RECORD, CompressionType.BLOCK}) {
        write(type + "-" + codec.getClass().getSimpleName(), type, codec, 300, key, text);
      }
    }
    write("large", CompressionType.BLOCK, new SnappyCodec(), 3, key, n -> new Text("ab".repeat(n << 20)));

    long[] longs = {0, 127, 128, -112, -113, Long.MAX_VALUE, Long.MIN_VALUE};
    plain("VLong", longs.length, n -> new VLongWritable(longs[n]));
    plain("VInt", 1, n -> new VIntWritable(Integer.MIN_VALUE));
    plain("Int", 1, n -> new IntWritable(-70000));
    plain("Short", 1, n -> new ShortWritable((short) -300));
    plain("Byte", 1, n -> new ByteWritable((byte) -3));
    plain("Boolean", 2, n -> new BooleanWritable(n == 0));
    plain("Float", 1, n -> new FloatWritable(-1.5f));
    plain("Double", 1, n -> new DoubleWritable(-0.1));
    plain("Bytes", 2, n -> new BytesWritable(new byte[n]));
    plain("latin", 1, n -> new Text(new byte[] {-23}));
    plain("array", 1, n -> new ArrayWritable(IntWritable.class, new Writable[] {new IntWritable(5)}));
    plain("empty", 0, text);
    write("export", CompressionType.NONE, null, 100, n -> new ImmutableBytesWritable(row(n).getRow()), n -> row(n));
  }
}
