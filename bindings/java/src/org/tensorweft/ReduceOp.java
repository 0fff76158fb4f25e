package org.tensorweft;

/** How a collective combines the members' elements. A mean needs a floating-point dtype. */
public enum ReduceOp {
  SUM,
  MEAN,
  MIN,
  MAX
}
