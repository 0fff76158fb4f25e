package org.tensorweft;

import java.util.HashMap;
import java.util.Map;

/**
 * An optimization algorithm and its options, whose meanings and defaults are those of torch.optim.
 * An optimizer refuses an option that its algorithm does not have.
 *
 * @param algorithm "sgd", "adagrad", "adam", "adamw", "adamax", "adadelta", "rmsprop", "rprop", or
 *     NAME if the parameters' owners have registered the function "optimizer::NAME"
 * @param options by name, such as "weight_decay". A flag is 0 or 1
 */
public record OptimizerSpec(String algorithm, Map<String, Double> options) {
  /** Copies {@code options}. */
  public OptimizerSpec {
    options = Map.copyOf(options);
  }

  /** Returns SGD, which also takes momentum, dampening, weight_decay and nesterov. */
  public static OptimizerSpec sgd(double lr) {
    return new OptimizerSpec("sgd", Map.of("lr", lr));
  }

  /** Returns Adagrad, which also takes lr_decay, weight_decay, initial_accumulator_value, eps. */
  public static OptimizerSpec adagrad(double lr) {
    return new OptimizerSpec("adagrad", Map.of("lr", lr));
  }

  /** Returns Adam, which also takes beta1, beta2, eps, weight_decay and amsgrad. */
  public static OptimizerSpec adam(double lr) {
    return new OptimizerSpec("adam", Map.of("lr", lr));
  }

  /** Returns AdamW, which takes Adam's options. */
  public static OptimizerSpec adamw(double lr) {
    return new OptimizerSpec("adamw", Map.of("lr", lr));
  }

  /** Returns Adamax, which also takes beta1, beta2, eps and weight_decay. */
  public static OptimizerSpec adamax(double lr) {
    return new OptimizerSpec("adamax", Map.of("lr", lr));
  }

  /** Returns Adadelta, which also takes rho, eps and weight_decay. */
  public static OptimizerSpec adadelta(double lr) {
    return new OptimizerSpec("adadelta", Map.of("lr", lr));
  }

  /** Returns RMSprop, which also takes alpha, eps, weight_decay, momentum and centered. */
  public static OptimizerSpec rmsprop(double lr) {
    return new OptimizerSpec("rmsprop", Map.of("lr", lr));
  }

  /** Returns Rprop, which also takes eta_minus, eta_plus, min_step and max_step. */
  public static OptimizerSpec rprop(double lr) {
    return new OptimizerSpec("rprop", Map.of("lr", lr));
  }

  /** Returns a copy with a number set. */
  public OptimizerSpec with(String option, double value) {
    Map<String, Double> changed = new HashMap<>(options);
    changed.put(option, value);
    return new OptimizerSpec(algorithm, changed);
  }

  /** Returns a copy with a flag set. */
  public OptimizerSpec with(String option, boolean value) {
    return with(option, value ? 1 : 0);
  }
}
