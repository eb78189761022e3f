import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.TableMapReduceUtil;
import org.apache.hadoop.hbase.mapreduce.TableMapper;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.NullOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * SnapshotRead SNAPSHOT RESTORE_DIR cells|rows: prints how many cells the snapshot has, and the bytes of their
 * values. With `rows`, it reads only the first cell of each row.
 */
public class SnapshotRead extends Configured implements Tool {
  enum Total { CELLS, BYTES }

  public static class Count extends TableMapper<NullWritable, NullWritable> {
    private long cells;
    private long bytes;

    @Override
    protected void map(ImmutableBytesWritable key, Result row, Context context) {
      for (Cell cell : row.rawCells()) {
        cells++;
        bytes += cell.getValueLength();
      }
    }

    @Override
    protected void cleanup(Context context) {
      context.getCounter(Total.CELLS).increment(cells);
      context.getCounter(Total.BYTES).increment(bytes);
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    Job job = Job.getInstance(getConf());
    Scan scan = new Scan().setCacheBlocks(false).setReadType(Scan.ReadType.STREAM);
    if (arguments[2].equals("rows")) scan.setFilter(new FirstKeyOnlyFilter());
    TableMapReduceUtil.initTableSnapshotMapperJob(
        arguments[0], scan, Count.class, NullWritable.class, NullWritable.class, job, false, new Path(arguments[1]));
    job.setNumReduceTasks(0);
    job.setOutputFormatClass(NullOutputFormat.class);
    if (!job.waitForCompletion(false)) return 1;
    Counters totals = job.getCounters();
    System.out.println(totals.findCounter(Total.CELLS).getValue() + " " + totals.findCounter(Total.BYTES).getValue());
    return 0;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(HBaseConfiguration.create(), new SnapshotRead(), arguments));
  }
}
