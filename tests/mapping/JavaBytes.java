import java.io.*;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.*;
import java.util.zip.CRC32;
import org.apache.hadoop.hbase.util.*;
import org.apache.hbase.thirdparty.com.google.common.hash.Hashing;

/** For each line "RECIPE tab TEXT" of standard input, prints in hex the bytes that a Java program would store. */
public class JavaBytes {
  public static void main(String[] arguments) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new StringBuilder();
    for (String line; (line = lines.readLine()) != null; ) {
      String[] parts = line.split("\t", 2);
      out.append(Bytes.toHex(bytes(parts[0], parts[1]))).append('\n');
    }
    System.out.print(out);
  }

  static byte[] bytes(String recipe, String text) {
    byte[] utf8 = Bytes.toBytes(text);
    var range = new SimplePositionedMutableByteRange(9);
    var crc = new CRC32();
    crc.update(utf8);
    int murmur = MurmurHash3.getInstance().hash(new ByteArrayHashKey(utf8, 0, utf8.length), 0);
    switch (recipe) {
      case "text": return utf8;
      case "long": return Bytes.toBytes(Long.parseLong(text));
      case "int": return Bytes.toBytes(Integer.parseInt(text));
      case "short": return Bytes.toBytes(Short.parseShort(text));
      case "byte": return new byte[] {Byte.parseByte(text)};
      case "float": return Bytes.toBytes(Float.parseFloat(text));
      case "double": return Bytes.toBytes(Double.parseDouble(text));
      case "boolean": return Bytes.toBytes(Boolean.parseBoolean(text));
      case "decimal": return Bytes.toBytes(new BigDecimal(text));
      case "decimal of a double": return Bytes.toBytes(BigDecimal.valueOf(Double.parseDouble(text)));
      case "text of a double": return Bytes.toBytes(Double.toString(Double.parseDouble(text)));
      case "text of a float": return Bytes.toBytes(Float.toString(Float.parseFloat(text)));
      case "hex": return Bytes.fromHex(text);
      case "base64": return Base64.getDecoder().decode(text);
      case "escaped": return Bytes.toBytesBinary(text);
      case "epoch_millis": return Bytes.toBytes(OffsetDateTime.parse(text).toInstant().toEpochMilli());
      case "epoch_seconds": return Bytes.toBytes(OffsetDateTime.parse(text).toEpochSecond());
      case "epoch_days": return Bytes.toBytes(LocalDate.parse(text).toEpochDay());
      case "oslo":
        return Bytes.toBytes(LocalDateTime.parse(text).atZone(ZoneId.of("Europe/Oslo")).toInstant().toEpochMilli());
      case "iso": return Bytes.toBytes(OffsetDateTime.parse(text).toInstant().toString());
      case "ordered_long": OrderedBytes.encodeInt64(range, Long.parseLong(text), Order.ASCENDING); break;
      case "ordered_int": OrderedBytes.encodeInt32(range, Integer.parseInt(text), Order.ASCENDING); break;
      case "ordered_double": OrderedBytes.encodeFloat64(range, Double.parseDouble(text), Order.ASCENDING); break;
      case "ordered_float": OrderedBytes.encodeFloat32(range, Float.parseFloat(text), Order.ASCENDING); break;
      case "descending": return Bytes.toBytes(Long.MAX_VALUE - Long.parseLong(text));
      case "descending digits": return format("%019d", Long.MAX_VALUE - Long.parseLong(text));
      case "digits": return format("%012d", Integer.parseInt(text));
      case "left": return format("%-12s", text);
      case "to hex": return Bytes.toBytes(Long.toHexString(Long.parseLong(text)));
      case "reversed": return Bytes.toBytes(new StringBuilder(text).reverse().toString());
      case "md5 digits": return Bytes.toBytes(MD5Hash.getMD5AsHex(utf8).substring(0, 5));
      case "md5": return Bytes.fromHex(MD5Hash.getMD5AsHex(utf8));
      case "md5 of a long": return Bytes.toBytes(MD5Hash.getMD5AsHex(Bytes.toBytes(Long.parseLong(text))));
      case "murmur3": return Bytes.toBytes(murmur);
      case "guava bucket":
        return Bytes.toBytes((short) Math.floorMod(Hashing.murmur3_32_fixed().hashBytes(utf8).asInt(), 1000));
      case "crc32": return format("%08x", crc.getValue());
      case "crc32 bucket": return new byte[] {(byte) (crc.getValue() % 200)};
      case "abs": return format("%02d", Math.abs(text.hashCode() % 100));
      case "mask": return new byte[] {(byte) ((text.hashCode() & Integer.MAX_VALUE) % 37)};
      case "floor": return Bytes.toBytes(Math.floorMod(text.hashCode(), 1000));
      default: throw new IllegalArgumentException(recipe);
    }
    return Arrays.copyOfRange(range.getBytes(), 1, range.getPosition());
  }

  static byte[] format(String pattern, Object value) {
    return Bytes.toBytes(String.format(Locale.ROOT, pattern, value));
  }
}
