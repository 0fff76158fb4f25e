/**
 * Calls functions on tensors in other processes, and backpropagates through those calls.
 *
 * <p>Start with {@link org.tensorweft.Worker}. {@link org.tensorweft.Context} lists the values that
 * travel, and says who closes them. Every class is safe for use by several threads. A failure is a
 * {@link org.tensorweft.WeftException}, and a null where none is allowed a {@link
 * java.lang.NullPointerException}.
 */
package org.tensorweft;
