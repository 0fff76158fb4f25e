package org.tensorweft;

/** What computes float32 matrix products and convolutions. All agree but for rounding. */
public enum KernelEngine {
  /** The faster, and the default where the build has it. */
  ONEDNN,
  /** The library's own, which every build has. */
  COMPACT
}
