package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** How another JVM ended, which ran with this one's class path under -Xcheck:jni. */
record Jvm(int exitCode, String output) {
  private static final Pattern JNI_COMPLAINT =
      Pattern.compile("(?i)in native method|WARNING: JNI|Warning: (SIG|Calling other JNI)");

  static Jvm run(Class<?> main, List<String> flags, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-ea", "-Xcheck:jni", "-XX:-UsePerfData"));
    command.add("--enable-native-access=ALL-UNNAMED");
    for (String property : List.of("java.class.path", "java.io.tmpdir", "runfiles")) {
      command.add("-D" + property + "=" + System.getProperty(property));
    }
    command.addAll(flags);
    command.add(main.getName());
    command.addAll(List.of(arguments));

    Path log = Files.createTempFile("jvm", ".log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    if (!process.waitFor(4, TimeUnit.MINUTES)) {
      process.destroyForcibly().waitFor();
    }
    String output = new String(Files.readAllBytes(log), UTF_8);
    Files.delete(log);
    if (JNI_COMPLAINT.matcher(output).find()) {
      throw new AssertionError("-Xcheck:jni complained:\n" + output);
    }
    // Newer JDKs say this by themselves.
    return new Jvm(
        process.exitValue(),
        output.replace("WARNING: java.io.tmpdir directory does not exist\n", ""));
  }
}
