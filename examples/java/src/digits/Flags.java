package digits;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.tensorweft.OptimizerSpec;

/** The command line. */
final class Flags {
  static final String HELP =
      String.join(
          "\n",
          "Usage: digits [FLAGS]",
          "",
          "Trains a perceptron on handwritten digits, split across two processes: the trainer",
          "holds the first layer and the server the other two. The first 82% of the images, in",
          "whole batches of 64, are for training and the rest for testing.",
          "",
          "Under a launcher that sets RANK and WORLD_SIZE it joins that group instead of starting",
          "its own.",
          "",
          "  --data FILE            CSV rows of 64 pixels and a label (default: the bundled ones)",
          "  --init FILE            Starting weights, as safetensors (default: the bundled ones)",
          "  --optimizer NAME       The algorithm: sgd, adagrad, adam, adamw (default: sgd)",
          "  --lr RATE              Learning rate (default: sgd 0.1, adagrad 0.02, others 0.002)",
          "  --momentum FACTOR      For sgd (default: 0)",
          "  --weight-decay FACTOR  Weight decay (default: adamw 0.01, others 0)",
          "  --epochs N             Passes over the training images (default: 10)",
          "  --transport NAME       Allow only this one: shm, tcp",
          "  --losses FILE          Write each step's loss on a line",
          "  -h, --help             Show this");

  private static final Path BUNDLED =
      Path.of(System.getProperty("runfiles", ""), "examples/digits/data");
  private static final Map<String, Double> RATES = Map.of("sgd", 0.1, "adagrad", 0.02);

  boolean help;
  Path data = BUNDLED.resolve("digits.csv");
  Path init = BUNDLED.resolve("init.safetensors");
  int epochs = 10;
  // Both are null unless they are given.
  Path losses;
  String transport;

  private final Deque<String> words;
  private String algorithm = "sgd";
  private Double lr;
  private double momentum;
  private Double weightDecay;

  /** Throws a {@link Failure} that names a bad flag. */
  Flags(String[] arguments) {
    words = new ArrayDeque<>(List.of(arguments));
    while (!words.isEmpty() && !help) {
      String word = words.pop();
      int equals = word.startsWith("--") ? word.indexOf('=') : -1;
      if (equals > 0) {
        words.push(word.substring(equals + 1));
      }
      take(equals > 0 ? word.substring(0, equals) : word);
    }
    if (momentum != 0 && !algorithm.equals("sgd")) {
      throw new Failure("--momentum is for sgd, not %s", algorithm);
    }
  }

  OptimizerSpec optimizer() {
    double rate = lr != null ? lr : RATES.getOrDefault(algorithm, 0.002);
    OptimizerSpec spec = new OptimizerSpec(algorithm, Map.of("lr", rate));
    spec = momentum != 0 ? spec.with("momentum", momentum) : spec;
    return weightDecay != null ? spec.with("weight_decay", weightDecay) : spec;
  }

  private void take(String flag) {
    switch (flag) {
      case "-h", "--help" -> help = true;
      case "--data" -> data = Path.of(text(flag));
      case "--init" -> init = Path.of(text(flag));
      case "--losses" -> losses = Path.of(text(flag));
      case "--optimizer" -> algorithm = choice(flag, "sgd", "adagrad", "adam", "adamw");
      case "--transport" -> transport = choice(flag, "shm", "tcp");
      case "--lr" -> lr = number(flag);
      case "--momentum" -> momentum = number(flag);
      case "--weight-decay" -> weightDecay = number(flag);
      case "--epochs" -> epochs = count(flag);
      default -> throw new Failure(
          flag.startsWith("-") ? "unknown flag %s" : "unexpected argument \"%s\"", flag);
    }
  }

  private String text(String flag) {
    if (words.isEmpty() || words.peek().isEmpty() || words.peek().startsWith("--")) {
      throw new Failure("%s needs a value", flag);
    }
    return words.pop();
  }

  private String choice(String flag, String... choices) {
    String text = text(flag);
    String chosen = text.strip().toLowerCase(Locale.ROOT);
    if (!List.of(choices).contains(chosen)) {
      throw new Failure("%s needs one of %s, not \"%s\"", flag, String.join(", ", choices), text);
    }
    return chosen;
  }

  private double number(String flag) {
    String text = text(flag);
    double number = Dataset.parseNumber(text.strip());
    if (!Double.isFinite(number) || number < 0) {
      throw new Failure("%s needs a number of at least 0, not \"%s\"", flag, text);
    }
    return number;
  }

  private int count(String flag) {
    String text = text(flag);
    double count = Dataset.parseNumber(text.strip());
    if (count < 1 || count != (int) count) {
      throw new Failure("%s needs a whole number of at least 1, not \"%s\"", flag, text);
    }
    return (int) count;
  }
}
