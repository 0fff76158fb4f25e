package org.tensorweft;

import java.util.Objects;

/** How a {@link Model} is loaded. Immutable: each {@code with} method returns a copy. */
public final class ModelOptions {
  private final boolean map;
  private final boolean verify;
  private final String device;

  private ModelOptions(boolean map, boolean verify, String device) {
    this.map = map;
    this.verify = verify;
    this.device = Objects.requireNonNull(device, "device");
  }

  /** Returns the options that map and verify, on the CPU. */
  public static ModelOptions defaults() {
    return new ModelOptions(true, true, "cpu");
  }

  /** Sets whether the weights may stay in the file's pages, so that loading takes no memory. */
  public ModelOptions withMap(boolean map) {
    return new ModelOptions(map, verify, device);
  }

  /** Sets whether to check the weights against their checksums, which reads them once. */
  public ModelOptions withVerify(boolean verify) {
    return new ModelOptions(map, verify, device);
  }

  /** Sets where its weights are and its calls run, such as "cpu" or "cuda:0". */
  public ModelOptions withDevice(String device) {
    return new ModelOptions(map, verify, device);
  }

  /** Returns whether the weights may stay in the file's pages. */
  public boolean map() {
    return map;
  }

  /** Returns whether the weights are checked. */
  public boolean verify() {
    return verify;
  }

  /** Returns the device. */
  public String device() {
    return device;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ModelOptions that
        && map == that.map
        && verify == that.verify
        && Objects.equals(device, that.device);
  }

  @Override
  public int hashCode() {
    return Objects.hash(map, verify, device);
  }

  @Override
  public String toString() {
    return "ModelOptions[map=%s, verify=%s, device=%s]".formatted(map, verify, device);
  }
}
