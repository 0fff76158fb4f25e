package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.afterCollection;
import static org.tensorweft.Checks.assertFails;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.After;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** Tensors, scopes and local training, and their misuse. */
public final class TensorTest {
  @Rule public final TestRule rule = Checks.noHangOrLeak();
  private final Scope scope = new Scope();

  /** Only a collection ends a mapping. */
  @After
  public void closeScope() {
    scope.close();
    System.gc();
  }

  private Tensor floats(float... elements) {
    return scope.own(Tensor.of(elements, elements.length));
  }

  @Test
  public void contextDrawsFromItsGenerator() {
    Context own;
    try (Generator generator = new Generator(7);
        Generator fresh = new Generator(7)) {
      own = scope.withGenerator(generator);
      scope.invoke("aten::manual_seed", 7);
      float[] first = Ops.rand(own, 4).toFloatArray();
      assertFalse(Arrays.equals(first, Ops.rand(own, 4).toFloatArray()));
      assertArrayEquals(first, Ops.rand(scope, 4).toFloatArray(), 0);
      generator.copyStateFrom(fresh);
      assertArrayEquals(first, Ops.rand(own.withoutGrad(), 4).toFloatArray(), 0);
    }
    assertFails(Code.INVALID_ARGUMENT, "closed", () -> Ops.rand(own, 4));
  }

  @Test
  public void dlpackSharesTheElements() {
    Tensor x = floats(1, 2);
    Tensor shared = scope.own(Tensor.fromDlpack(x.toDlpack()));
    scope.invoke("aten::mul_", x, 3);
    x.close();
    assertArrayEquals(new float[] {3, 6}, shared.toFloatArray(), 0);
    assertFails(Code.INVALID_ARGUMENT, "null", () -> Tensor.fromDlpack(0));
  }

  // X34
  @Test
  public void arraysOfEveryTypeAreCopiedInAndOut() {
    float[] source = {1, 2, 3, 4, 5, 6};
    Tensor matrix = scope.own(Tensor.of(source, 2, 3));
    source[0] = 9;
    assertEquals("float32[2, 3]", matrix.toString());
    assertArrayEquals(new float[] {1, 4, 2, 5, 3, 6}, Ops.t(scope, matrix).toFloatArray(), 0);
    double[] doubles = {Math.PI};
    assertArrayEquals(doubles, scope.own(Tensor.of(doubles)).toDoubleArray(), 0);
    long[] longs = {Long.MIN_VALUE, 1};
    assertArrayEquals(longs, scope.own(Tensor.of(longs, 2)).toLongArray());
    int[] ints = {-1, 2};
    assertArrayEquals(ints, scope.own(Tensor.of(ints, 2)).toIntArray());
    short[] shorts = {-1, 2};
    assertArrayEquals(shorts, scope.own(Tensor.of(shorts, 2)).toShortArray());
    byte[] bytes = {-1, 2};
    assertArrayEquals(bytes, scope.own(Tensor.of(bytes, 2)).toByteArray());
    boolean[] flags = {true, false};
    assertArrayEquals(flags, scope.own(Tensor.of(flags, 2)).toBooleanArray());
    assertEquals(0, floats().toFloatArray().length);
    assertEquals(0, floats().map().capacity());
  }

  @Test
  public void buffersAreCopiedFromAndToTheirPositions() {
    for (ByteBuffer buffer : List.of(ByteBuffer.allocate(6), ByteBuffer.allocateDirect(6))) {
      buffer.put(new byte[] {1, 2, 3, 4, 5, 6}).position(1).limit(3);
      Tensor tensor = scope.own(Tensor.copyOf(buffer.asReadOnlyBuffer(), DType.UINT8, 2));
      tensor.copyTo(buffer.limit(6).position(3));
      assertEquals(5, buffer.position());
      assertFails(Code.INVALID_ARGUMENT, "cannot write 2 bytes", () -> tensor.copyTo(buffer));
      assertEquals(ByteBuffer.wrap(new byte[] {1, 2, 3, 2, 3, 6}), buffer.clear());
    }
  }

  @Test
  public void badShapesTypesAndBuffersAreNamed() {
    assertFails(Code.INVALID_ARGUMENT, "[2, 2]", () -> Tensor.of(new float[3], 2, 2));
    assertFails(Code.INVALID_ARGUMENT, "-1", () -> Tensor.of(new float[3], -1));
    assertFails(Code.INVALID_ARGUMENT, "float32[1]", () -> floats(1).toIntArray());
    ByteBuffer direct = ByteBuffer.allocateDirect(8);
    for (ByteBuffer bad : List.of(ByteBuffer.allocate(8), direct.asReadOnlyBuffer())) {
      assertFails(Code.INVALID_ARGUMENT, "direct", () -> Tensor.wrap(bad, DType.INT64));
    }
    assertFails(Code.INVALID_ARGUMENT, "(8 bytes)", () -> Tensor.wrap(direct, DType.INT64, 2));
    assertFails(Code.INVALID_ARGUMENT, "align", () -> Tensor.wrap(direct.slice(1, 4), DType.INT32));
    Tensor transposed = Ops.t(scope, Ops.zeros(scope, 2, 3));
    assertFails(Code.FAILED_PRECONDITION, "contiguous", transposed::map);
  }

  // X34
  @Test
  public void wrappedBufferIsSharedAndKeptUntilItsLastUse() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(16).order(ByteOrder.nativeOrder());
    long before = Tensorweft.memoryUsed();
    Tensor view;
    try (Tensor whole = Tensor.wrap(buffer.position(4), DType.FLOAT32, 3)) {
      view = Ops.reshape(scope, whole, 3, 1);
    }
    assertTrue(Tensorweft.memoryUsed() <= before);
    buffer.putFloat(8, 7);
    WeakReference<ByteBuffer> weak = new WeakReference<>(buffer);
    buffer = null;
    System.gc();
    assertNotNull(weak.get());
    assertArrayEquals(new float[] {0, 7, 0}, view.toFloatArray(), 0);
    view.close();
    afterCollection("the buffer is released", () -> weak.get() == null);
  }

  @Test
  public void mappingSharesTheElementsAndOutlivesItsTensor() {
    Tensor tensor = Ops.zeros(scope, 1 << 20);
    final long used = Tensorweft.memoryUsed();
    FloatBuffer view = tensor.map().asFloatBuffer();
    assertTrue(view.isReadOnly());
    tensor.mapForWriting().putFloat(4, 5);
    assertEquals(5, Ops.sum(scope, tensor).item(), 0);
    tensor.close();
    System.gc();
    assertEquals(5, view.get(1), 0);
    view = null;
    afterCollection("the elements are freed", () -> Tensorweft.memoryUsed() < used);
  }

  @Test
  public void forgottenMappingsDoNotPileUp() {
    long peak = 0;
    for (int i = 0; i < 64; i++) {
      try (Tensor tensor = Ops.zeros(Context.LOCAL, 16 << 20)) {
        assertEquals(0, tensor.map().get(0));
        peak = Math.max(peak, Tensorweft.memoryUsed());
      }
    }
    assertTrue("peak " + peak, peak < 3L << 30);
  }

  @Test
  public void writingThroughMappingSpoilsBackwardThatNeedsTheOldElements() {
    Tensor x = floats(3);
    x.mapForWriting().putFloat(0, 4);
    Tensor loss = Ops.sum(scope, Ops.mul(scope, x, floats(2).requireGrad()));
    x.mapForWriting().putFloat(0, 5);
    assertFails(Code.FAILED_PRECONDITION, "", () -> scope.backward(loss));
  }

  @Test
  public void scopeClosesWhatItOwnsAndKeepMovesOneOutward() {
    Tensor dropped;
    Tensor kept;
    Scope inner = scope.newScope();
    try (inner) {
      dropped = Ops.ones(inner, 1);
      Ops.ones(inner, 1).close();
      kept = inner.keep(Ops.ones(inner.withoutGrad(), 1));
    }
    assertTrue(dropped.isClosed());
    assertFalse(kept.isClosed());
    assertFails(Code.INVALID_ARGUMENT, "the scope is closed", () -> Ops.ones(inner, 1));
    try (Tensor mine = scope.keep(floats(1))) {
      scope.close();
      assertTrue(kept.isClosed());
      assertFalse(mine.isClosed());
    }
  }

  // X31, X33
  @Test
  public void nullsAndClosedTensorsAreErrorsAndClosingTwiceIsHarmless() {
    Tensor closed = floats(1);
    closed.close();
    closed.close();
    assertFails(Code.INVALID_ARGUMENT, "the tensor is closed", closed::shape);
    assertFails(Code.INVALID_ARGUMENT, "the tensor is closed", closed::map);
    assertFails(Code.INVALID_ARGUMENT, "the tensor is closed", () -> Ops.relu(scope, closed));
    assertFails(Code.INVALID_ARGUMENT, "aten::relu", () -> Ops.relu(scope, null));
    assertThrows(NullPointerException.class, () -> Tensor.of((float[]) null));
    assertThrows(NullPointerException.class, () -> Tensor.of(new float[1], (long[]) null));
    assertThrows(NullPointerException.class, () -> Tensor.wrap(null, DType.INT8));
    assertThrows(NullPointerException.class, () -> scope.invoke((String) null));
    assertFails(Code.FAILED_PRECONDITION, "needs a worker", () -> scope.call("a", "f"));
  }

  // X33
  @Test
  public void closeThatRacesWithUseGivesTheResultOrAnError() {
    for (int round = 0; round < 300; round++) {
      Scope doomed = new Scope();
      Tensor tensor = Ops.ones(doomed, 4096);
      CompletableFuture<Void> inUse = new CompletableFuture<>();
      final CompletableFuture<Void> closer =
          inUse.thenRunAsync(round % 2 == 0 ? tensor::close : doomed::close, Group::startThread);
      assertThrows(
          WeftException.class,
          () -> {
            while (true) {
              assertEquals(4096, Ops.sum(doomed, tensor).item(), 0);
              assertEquals(1, tensor.toFloatArray()[4095], 0);
              inUse.complete(null);
            }
          });
      doomed.close();
      closer.join();
    }
  }

  // X33
  @Test
  public void memoryLimitGivesAnErrorThatCanBeCaught() {
    long before = Tensorweft.setMemoryLimit(Tensorweft.memoryUsed() + (1 << 20));
    try {
      assertFails(Code.RESOURCE_EXHAUSTED, "limit", () -> Ops.zeros(scope, 1 << 26));
      assertEquals(16, Ops.zeros(scope, 16).numel());
    } finally {
      Tensorweft.setMemoryLimit(before);
    }
    assertFails(Code.INVALID_ARGUMENT, "-1", () -> Tensorweft.setMemoryLimit(-1));
  }

  @Test
  public void operatorsTakeDefaultsKeywordsAndOverloads() {
    Tensor x = floats(1, 2);
    assertArrayEquals(new float[] {4, 5}, Ops.add(scope, x, 3).toFloatArray(), 0);
    assertArrayEquals(new float[] {11, 22}, Ops.add(scope, x, x, 10).toFloatArray(), 0);
    assertEquals(DType.INT64, Ops.zeros(scope, new long[] {1}, DType.INT64).dtype());
    assertEquals(1, Ops.argmax(scope, x, null).item(), 0);
  }

  @Test
  public void optimizerAppliesAndClearsTheGradients() {
    Tensor weight = floats(1, 2).requireGrad();
    assertFalse(Ops.mul(scope.withoutGrad(), weight, 2).requiresGrad());
    scope.backward(Ops.sum(scope, weight));
    weight.clearGradient();
    try (Optimizer optimizer = new Optimizer(OptimizerSpec.sgd(0.25), List.of(weight))) {
      scope.backward(Ops.sum(scope, Ops.mul(scope, weight, weight)));
      optimizer.step();
    }
    assertArrayEquals(new float[] {0.5f, 1}, weight.toFloatArray(), 0);
    assertTrue(scope.gradient(weight).isEmpty());
    OptimizerSpec bad = OptimizerSpec.adam(1).with("nesterov", true);
    assertFails(Code.INVALID_ARGUMENT, "nesterov", () -> new Optimizer(bad, List.of(weight)));
  }

  @Test
  public void safetensorsAreRead() {
    byte[] header =
        "{\"w\":{\"dtype\":\"F32\",\"shape\":[1],\"data_offsets\":[0,4]}}"
            .getBytes(StandardCharsets.UTF_8);
    ByteBuffer file = ByteBuffer.allocate(header.length + 12).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(header.length).put(header).putFloat(1.5f);
    assertEquals(1.5, Safetensors.parse(scope, file.array()).get("w").item(), 0);
    assertFails(Code.NOT_FOUND, "absent", () -> Safetensors.load(scope, Path.of("absent")));
  }

  // B3
  @Test
  public void tracerFollowsThisProgramOrRunsFiles() throws IOException {
    try (Tracer tracer = new Tracer()) {
      assertFalse(tracer.trace().contains("aten::sin"));
      Ops.sin(scope, floats(1));
      assertTrue(tracer.trace().contains("  - aten::sin\n"));
    }
    Path script = Files.createTempFile("traced", ".py");
    Files.writeString(script, "def main(): return torch.cos(torch.ones(1))");
    assertTrue(Tracer.traceFiles(List.of(script)).contains("  - aten::cos\n"));
    assertFails(Code.INVALID_ARGUMENT, "not 0", () -> Tracer.traceFiles(List.of(script), 0));
    Files.delete(script);
    assertFails(Code.NOT_FOUND, "traced", () -> Tracer.traceFiles(List.of(script)));
  }

  @Test
  public void invokeReachesOperatorsThatHaveNoMethod() {
    assertEquals(2L, scope.invoke("aten::sym_numel", floats(1, 1)));
    Tensor halves = (Tensor) scope.invoke("aten::_softmax", floats(1, 1), 0, false);
    assertArrayEquals(new float[] {0.5f, 0.5f}, halves.toFloatArray(), 0);
  }

  @Test
  public void theKernelEngineCanBeChanged() {
    assertEquals(KernelEngine.ONEDNN, Tensorweft.kernelEngine());
    try {
      Tensorweft.setKernelEngine(KernelEngine.COMPACT);
      assertEquals(KernelEngine.COMPACT, Tensorweft.kernelEngine());
    } finally {
      Tensorweft.setKernelEngine(KernelEngine.ONEDNN);
    }
  }
}
