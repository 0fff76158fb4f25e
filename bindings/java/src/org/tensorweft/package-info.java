/**
 * Calls functions on tensors in other processes, and backpropagates through those calls.
 *
 * <p>Start with {@link org.tensorweft.Worker}. {@link org.tensorweft.Context} lists the values that
 * travel, and says who closes them. Every class is safe for use by several threads. A failure is a
 * {@link org.tensorweft.WeftException}, and a null where none is allowed a {@link
 * java.lang.NullPointerException}.
 *
 * <p>Later releases only add. The records that report something may gain components, and only the
 * library constructs them: {@link org.tensorweft.Devices.Memory}, {@link
 * org.tensorweft.GroupEvent}, {@link org.tensorweft.Holding}, {@link org.tensorweft.MethodSummary},
 * {@link org.tensorweft.Metrics}, {@link org.tensorweft.WorkerStats} and those nested in them. So
 * read them by their accessors, not with a record pattern. An enum may gain constants.
 */
package org.tensorweft;
