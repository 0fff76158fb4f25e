package org.tensorweft;

import java.io.IOException;
import java.util.List;

/**
 * Runs {@link XmlRunner} in another JVM, to fail on what only its output shows: a warning from
 * -Xcheck:jni, or a resource that was left to the cleaner.
 */
final class CheckedRunner {
  private CheckedRunner() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Jvm tests = Jvm.run(XmlRunner.class, List.of(), arguments);
    System.out.print(tests.output());
    System.exit(tests.output().contains("never closed") ? 1 : tests.exitCode());
  }
}
