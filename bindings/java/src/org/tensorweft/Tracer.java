package org.tensorweft;

import java.nio.file.Path;
import java.util.List;

/**
 * Finds what a program needs of Tensorweft, for a selective build. While one is open it hears the
 * whole process, so open it before loading models and scripts.
 */
public final class Tracer implements AutoCloseable {
  private final Resource tracer = (Resource) Context.LOCAL.invoke("weft::tracer");

  /** Starts to listen. */
  public Tracer() {}

  /** Runs models and scripts as {@code weft trace} does, and returns their trace as YAML. */
  public static String traceFiles(List<Path> files) {
    return traceFiles(files, 2);
  }

  /** Is the same, but a group of {@code workers} runs each script, in place of two. */
  public static String traceFiles(List<Path> files, int workers) {
    List<String> paths = files.stream().map(Path::toString).toList();
    return (String) Context.LOCAL.invoke("weft::trace_files", paths, workers);
  }

  /** Returns the trace so far, as YAML. */
  public String trace() {
    return (String) Context.LOCAL.invoke("weft::trace_so_far", tracer);
  }

  /** Stops listening. */
  @Override
  public void close() {
    tracer.close();
  }
}
