package org.tensorweft;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** Loading, collection and exit, which concern a whole JVM. */
public final class ProcessTest {
  private static final String FOUR_PLUGINS = "own loader: true\n".repeat(4);

  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  private static void assertRun(int exitCode, String output, String scenario, String... flags)
      throws IOException, InterruptedException {
    assertEquals(new Jvm(exitCode, output), Jvm.run(Scenarios.class, List.of(flags), scenario));
  }

  private static String nativePath(Path directory) {
    return "-D" + Tensorweft.NATIVE_PATH_PROPERTY + "=" + directory;
  }

  /** Not even root can write below a file. */
  private String unwritableTemp() throws IOException {
    return "-Djava.io.tmpdir=" + folder.newFile();
  }

  private Path unpackLibraries() throws IOException {
    Path directory = folder.newFolder().toPath();
    try (InputStream index = Tensor.class.getResourceAsStream("/native/INDEX")) {
      for (String name : new String(index.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
        try (InputStream library = Tensor.class.getResourceAsStream("/native/" + name)) {
          Files.copy(library, directory.resolve(name));
        }
      }
    }
    return directory;
  }

  @Test
  public void loadingLeavesNoFileBehind() throws Exception {
    Path directory = folder.newFolder().toPath();
    assertRun(0, Tensorweft.version() + "\n", "version", nativePath(directory), unwritableTemp());
    assertEquals(List.of(), List.of(directory.toFile().list()));
  }

  @Test
  public void unpackedLibrariesLoadWithoutAnyWriting() throws Exception {
    Path directory = unpackLibraries();
    Object modified = Files.getLastModifiedTime(directory);
    assertRun(0, Tensorweft.version() + "\n", "version", nativePath(directory), unwritableTemp());
    assertEquals(modified, Files.getLastModifiedTime(directory));
  }

  @Test
  public void havingNowhereToUnpackNamesTheProperty() throws Exception {
    Jvm failed = Jvm.run(Scenarios.class, List.of(unwritableTemp()), "version");
    assertEquals(1, failed.exitCode());
    assertTrue(failed.output(), failed.output().contains(Tensorweft.NATIVE_PATH_PROPERTY));
  }

  @Test
  public void onlyAnOlderAbiIsRefused() {
    NativeLoader.checkVersion("9.0.0", Abi.WEFT_ABI_VERSION + 1);
    Error error =
        assertThrows(UnsatisfiedLinkError.class, () -> NativeLoader.checkVersion("0.0.1", 0));
    assertTrue(error.getMessage(), error.getMessage().contains("0.0.1 has version 0"));
  }

  @Test
  public void generatedLayerIsPrivate() {
    for (Class<?> type : List.of(Abi.class, AbiJNI.class, AbiConstants.class)) {
      assertEquals(type.getName(), 0, type.getModifiers() & Modifier.PUBLIC);
    }
  }

  // X32, X37
  @Test
  public void jvmExitsWithBusyWorkers() throws Exception {
    for (int round = 0; round < 3; round++) {
      assertRun(0, "", "return");
      assertRun(7, "", "exit");
    }
  }

  // X37
  @Test
  public void shutdownWorksInHook() throws Exception {
    assertRun(0, "served in the hook\nshut down\n", "hook");
  }

  // X33
  @Test
  public void forgottenResourcesAreFreedAndReportedOnce() throws Exception {
    assertRun(0, "further reports in org.tensorweft: 0\n", "forget");
  }

  // X36
  @Test
  public void twoClassLoadersWorkAtOnceAndAreCollected() throws Exception {
    assertRun(0, FOUR_PLUGINS, "loaders");
  }

  // X36
  @Test
  public void twoClassLoadersShareUnpackedLibraries() throws Exception {
    assertRun(0, FOUR_PLUGINS, "loaders", nativePath(unpackLibraries()));
  }
}
