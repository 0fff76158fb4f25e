package org.tensorweft;

import java.util.Objects;

/** An argument that is given by name. These follow a call's other arguments. */
public record Keyword(String name, Object value) {
  /** Returns the argument {@code name=value}. */
  public static Keyword of(String name, Object value) {
    return new Keyword(Objects.requireNonNull(name, "name"), value);
  }
}
