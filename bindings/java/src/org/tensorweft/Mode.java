package org.tensorweft;

import java.util.Map;

/** How a {@link Context} differs from its native one. Null says that it does not. */
record Mode(
    Long timeoutNanos,
    boolean noGrad,
    boolean isDetached,
    Integer stream,
    Map<String, String> deviceMap,
    Generator generator) {
  static final Mode PLAIN = new Mode(null, false, false, null, null, null);

  Mode withTimeout(long nanos) {
    return new Mode(nanos, noGrad, isDetached, stream, deviceMap, generator);
  }

  Mode withoutGrad() {
    return new Mode(timeoutNanos, true, isDetached, stream, deviceMap, generator);
  }

  Mode detached() {
    return new Mode(timeoutNanos, noGrad, true, stream, deviceMap, generator);
  }

  Mode withStream(int number) {
    return new Mode(timeoutNanos, noGrad, isDetached, number, deviceMap, generator);
  }

  Mode withDeviceMap(Map<String, String> map) {
    return new Mode(timeoutNanos, noGrad, isDetached, stream, Map.copyOf(map), generator);
  }

  Mode withGenerator(Generator source) {
    return new Mode(timeoutNanos, noGrad, isDetached, stream, deviceMap, source);
  }

  /** Derives the native context afresh for each use, so that it needs no closing. */
  long applyTo(long base, Handles temps) {
    long handle = base;
    if (timeoutNanos != null) {
      handle = temps.hold(Abi.weft_context_with_timeout(handle, timeoutNanos));
    }
    if (isDetached) {
      handle = temps.hold(Abi.weft_context_detached(handle));
    }
    if (stream != null) {
      handle = temps.hold(Abi.weft_context_with_stream(handle, stream));
    }
    if (deviceMap != null) {
      long map = Values.encode(deviceMap, temps);
      handle = temps.hold(Abi.weft_context_with_device_map(handle, map));
    }
    if (generator != null) {
      handle = temps.hold(Abi.weft_context_with_generator(handle, generator.state.handle()));
    }
    return noGrad ? temps.hold(Abi.weft_context_without_grad(handle)) : handle;
  }
}
