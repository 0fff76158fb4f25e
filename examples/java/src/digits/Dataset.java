package digits;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Images, as pixels from 0 to 1, and their labels. */
record Dataset(float[] pixels, long[] labels) {
  static final int PIXELS = 64;

  private static final int BRIGHTEST = 16;
  private static final int LAST_LABEL = 9;
  private static final char BYTE_ORDER_MARK = 0xFEFF;
  private static final Pattern SEPARATOR = Pattern.compile(" *[,;\t] *| +");
  private static final Pattern LABEL_NAME = Pattern.compile("(?i)labels?|target|class|digit|y");

  /**
   * Reads rows of 64 pixels from 0 to 16 and a label from 0 to 9. The label is last, unless a
   * header names its column.
   */
  static Dataset read(Path file) {
    List<String> lines = linesOf(file);
    List<int[]> rows = new ArrayList<>();
    int label = -1;
    for (int i = 0; i < lines.size(); i++) {
      if (lines.get(i).isBlank()) {
        continue;
      }
      String place = file + ":" + (i + 1);
      String[] cells = SEPARATOR.split(lines.get(i).replace("\"", "").strip(), -1);
      if (cells.length != PIXELS + 1) {
        throw new Failure("%s: expected %d values but found %d", place, PIXELS + 1, cells.length);
      }
      if (label < 0) {
        IntStream named = IntStream.range(0, PIXELS).filter(c -> isLabelName(cells[c]));
        label = named.findFirst().orElse(PIXELS);
        if (Double.isNaN(parseNumber(cells[label]))) {
          continue;
        }
      }
      rows.add(parseRow(place, cells, label));
    }
    if (rows.isEmpty()) {
      throw new Failure("%s: found no rows", file);
    }
    float[] pixels = new float[rows.size() * PIXELS];
    for (int i = 0; i < pixels.length; i++) {
      pixels[i] = (float) rows.get(i / PIXELS)[i % PIXELS] / BRIGHTEST;
    }
    return new Dataset(pixels, rows.stream().mapToLong(row -> row[PIXELS]).toArray());
  }

  /** Returns NaN for anything but a decimal number. */
  static double parseNumber(String text) {
    try {
      return new BigDecimal(text).doubleValue();
    } catch (NumberFormatException e) {
      return Double.NaN;
    }
  }

  private static boolean isLabelName(String cell) {
    return LABEL_NAME.matcher(cell).matches();
  }

  private static List<String> linesOf(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8)
          .replace(BYTE_ORDER_MARK, ' ')
          .lines()
          .toList();
    } catch (IOException e) {
      throw new Failure("%s: %s", file, Failure.causeOf(e));
    }
  }

  /** Returns the pixels and then the label. */
  private static int[] parseRow(String place, String[] cells, int label) {
    int[] row = new int[cells.length];
    for (int column = 0; column < cells.length; column++) {
      double value = parseNumber(cells[column]);
      int limit = column == label ? LAST_LABEL : BRIGHTEST;
      if (value < 0 || value > limit || value != Math.floor(value)) {
        throw new Failure(
            "%s: column %d is \"%s\"; a %s is a whole number from 0 to %d",
            place, column + 1, cells[column], column == label ? "label" : "pixel", limit);
      }
      row[column == label ? PIXELS : column - (column > label ? 1 : 0)] = (int) value;
    }
    return row;
  }
}
