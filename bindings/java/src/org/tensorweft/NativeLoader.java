package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Loads the JNI library, which finds the others beside itself. */
final class NativeLoader {
  private static final String JNI_LIBRARY = "libweft_jni.so";

  private NativeLoader() {}

  /** Called once for each class loader, by the generated JNI class. */
  static void load() {
    Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
    String given = System.getProperty(Tensorweft.NATIVE_PATH_PROPERTY);
    Path directory = (given != null ? Path.of(given) : temporary).toAbsolutePath();
    try {
      if (given == null || !Files.exists(directory.resolve(JNI_LIBRARY))) {
        loadCopies(directory, bundledLibraries());
      } else if (!loadInPlace(directory)) {
        loadCopies(temporary.toAbsolutePath(), List.of(JNI_LIBRARY));
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      String message =
          String.format(
              "cannot load Tensorweft's native libraries in %s (%s). Set the system property %s to"
                  + " a directory that holds the JAR's native/ files, or to a writable one",
              directory, e, Tensorweft.NATIVE_PATH_PROPERTY);
      throw (UnsatisfiedLinkError) new UnsatisfiedLinkError(message).initCause(e);
    }
    int[] abi = new int[1];
    checkVersion(Abi.weft_version(abi), abi[0]);
  }

  static void checkVersion(String version, int abi) {
    if (abi < Abi.WEFT_ABI_VERSION) {
      throw new UnsatisfiedLinkError(
          String.format(
              "this JAR needs version %d of Tensorweft's ABI, but libweft.so %s has version %d",
              Abi.WEFT_ABI_VERSION, version, abi));
    }
  }

  /** Returns false if another class loader has that file, since the JVM lets only one. */
  private static boolean loadInPlace(Path directory) {
    try {
      System.load(directory.resolve(JNI_LIBRARY).toString());
      return true;
    } catch (UnsatisfiedLinkError e) {
      if (String.valueOf(e.getMessage()).contains("another classloader")) {
        return false;
      }
      throw e;
    }
  }

  /** A loaded library needs no file, so not even a killed process leaves the copies behind. */
  private static void loadCopies(Path parent, List<String> names) throws IOException {
    Path directory = Files.createTempDirectory(parent, "tensorweft");
    try {
      for (String name : names) {
        try (InputStream library = open(name)) {
          Files.copy(library, directory.resolve(name));
        }
      }
      System.load(directory.resolve(JNI_LIBRARY).toString());
    } finally {
      // These may fail on a network file system, which is no reason to refuse to run.
      names.forEach(name -> directory.resolve(name).toFile().delete());
      directory.toFile().delete();
    }
  }

  private static List<String> bundledLibraries() throws IOException {
    try (InputStream index = open("INDEX")) {
      return new String(index.readAllBytes(), UTF_8).lines().toList();
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream stream = NativeLoader.class.getResourceAsStream("/native/" + name);
    if (stream == null) {
      throw new FileNotFoundException("the JAR has no native/" + name);
    }
    return stream;
  }
}
