package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Runs the programs that tests/conformance/README.md describes, through the public API. */
final class Interpreter implements AutoCloseable {
  private final Group group;
  private final List<Object> stack = new ArrayList<>();
  private final Map<String, Object> variables = new HashMap<>();
  private final Deque<Scope> blocks = new ArrayDeque<>();
  private final List<Runnable> closers = new ArrayList<>();
  private WeftException lastFailure;

  Interpreter(Group group) {
    this.group = group;
    blocks.push(group.get(0).newScope());
  }

  void run(List<String> lines) {
    for (int i = 0; i < lines.size(); i++) {
      for (String instruction : lines.get(i).split(";")) {
        try {
          if (!lines.get(i).strip().startsWith("#") && !instruction.isBlank()) {
            execute(List.of(instruction.strip().split(" +")));
          }
        } catch (RuntimeException | AssertionError e) {
          throw new AssertionError("line " + (i + 1) + ": " + instruction.strip() + ": " + e, e);
        }
      }
    }
    assertEquals(List.of(), stack);
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
    blocks.forEach(Scope::close);
  }

  private void execute(List<String> words) {
    Scope here = blocks.element();
    String first = words.size() > 1 ? words.get(1) : "";
    switch (words.get(0)) {
      case "none" -> stack.add(null);
      case "bool" -> stack.add(Boolean.valueOf(first));
      case "int" -> stack.add(Long.valueOf(first));
      case "float" -> stack.add(Double.valueOf(first));
      case "string" -> stack.add(URLDecoder.decode(first, UTF_8));
      case "path" -> stack.add(first);
      case "bytes" -> stack.add(HexFormat.of().parseHex(first));
      case "tensor" -> stack.add(here.own(tensor(words)));
      case "list" -> stack.add(Arrays.asList(pop(Integer.parseInt(first))));
      case "tuple" -> stack.add(Tuple.of(pop(Integer.parseInt(first))));
      case "dict" -> stack.add(dict(pop(2 * Integer.parseInt(first))));
      case "set" -> variables.put(first, pop());
      case "get" -> stack.add(variables.get(first));
      case "drop" -> pop();
      case "op" -> stack.add(here.invoke(first, arguments(words)));
      case "call", "async", "remote" -> stack.add(call(here, words));
      case "script" ->
          stack.add(group.get(first.charAt(0) - 'a').loadScript((String) pop(), "<script>"));
      case "wait" -> stack.add(join((CompletableFuture<?>) pop()));
      case "cancel" -> ((CompletableFuture<?>) pop()).cancel(true);
      case "share" -> stack.add(here.share(pop()));
      case "fetch" -> stack.add(here.toHere((RRef) pop(), Object.class));
      case "owner" -> stack.add(((RRef) pop()).owner().name());
      case "parameter" -> stack.add(((Tensor) pop()).requireGrad());
      case "requires_grad" -> stack.add(((Tensor) pop()).requiresGrad());
      case "backward" ->
          here.backward(
              List.of((Tensor) pop()),
              BackwardOptions.defaults().withRetainGraph(first.equals("retain")));
      case "gradient" -> stack.add(here.gradient((Tensor) pop()).orElse(null));
      case "optimizer" -> keep(new Optimizer(spec(words), popList(Tensor.class)));
      case "dist_optimizer" -> keep(new DistOptimizer(here, spec(words), popList(RRef.class)));
      case "step" -> step(here, pop());
      case "on" -> blocks.push(group.get(first.charAt(0) - 'a').newScope());
      case "pass" -> blocks.push(here.beginPass());
      case "timeout" -> blocks.push(here.withTimeout(millis(first)).newScope());
      case "no_grad" -> blocks.push(here.withoutGrad().newScope());
      case "end" -> blocks.pop().close();
      case "expect" -> assertSameValue(pop(), pop());
      case "fails" -> expectFailure(Code.valueOf(first), words.subList(2, words.size()));
      case "failure" -> stack.add(failure());
      case "injected" -> stack.add(lastFailure.isInjected());
      case "origin" -> stack.add(failure().subList(1, 3));
      default -> throw new AssertionError("unknown instruction");
    }
  }

  private Object pop() {
    return stack.remove(stack.size() - 1);
  }

  private Object[] pop(int count) {
    List<Object> top = stack.subList(stack.size() - count, stack.size());
    Object[] items = top.toArray();
    top.clear();
    return items;
  }

  private <T> List<T> popList(Class<T> type) {
    return ((List<?>) pop()).stream().map(type::cast).toList();
  }

  private Object[] arguments(List<String> words) {
    int positional = Integer.parseInt(words.get(2));
    List<String> keywords = words.subList(3, words.size());
    Object[] arguments = pop(positional + keywords.size());
    for (int i = 0; i < keywords.size(); i++) {
      arguments[positional + i] = Keyword.of(keywords.get(i), arguments[positional + i]);
    }
    return arguments;
  }

  private Object call(Context here, List<String> words) {
    Object[] arguments = arguments(words);
    return switch (words.get(0)) {
      case "call" -> here.call(pop(), words.get(1), arguments);
      case "async" -> here.callAsync(pop(), words.get(1), arguments);
      default -> here.remote(pop(), words.get(1), arguments);
    };
  }

  private void keep(Optimizer optimizer) {
    closers.add(optimizer::close);
    stack.add(optimizer);
  }

  private void keep(DistOptimizer optimizer) {
    closers.add(optimizer::close);
    stack.add(optimizer);
  }

  private void expectFailure(Code code, List<String> instruction) {
    lastFailure = assertThrows(WeftException.class, () -> execute(instruction));
    assertEquals(lastFailure.getMessage(), code, lastFailure.code());
  }

  private List<String> failure() {
    WeftException.Origin origin = lastFailure.origin().orElse(new WeftException.Origin("", ""));
    return List.of(lastFailure.reason(), origin.worker(), origin.function());
  }

  private static void step(Context here, Object optimizer) {
    if (optimizer instanceof Optimizer) {
      ((Optimizer) optimizer).step();
    } else {
      ((DistOptimizer) optimizer).step(here);
    }
  }

  private static Object join(CompletableFuture<?> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw (WeftException) e.getCause();
    } catch (CancellationException e) {
      throw new WeftException(Code.CANCELLED, "cancelled");
    }
  }

  private static Duration millis(String word) {
    return Duration.ofMillis(Long.parseLong(word));
  }

  private static Map<Object, Object> dict(Object[] items) {
    Map<Object, Object> dict = new LinkedHashMap<>();
    for (int i = 0; i < items.length; i += 2) {
      dict.put(items[i], items[i + 1]);
    }
    return dict;
  }

  private static OptimizerSpec spec(List<String> words) {
    OptimizerSpec spec = new OptimizerSpec(words.get(1), Map.of());
    for (String option : words.subList(2, words.size())) {
      spec = spec.with(option.split("=")[0], Double.parseDouble(option.split("=")[1]));
    }
    return spec;
  }

  private static Tensor tensor(List<String> words) {
    DType dtype = DType.valueOf(words.get(1).toUpperCase(Locale.ROOT));
    String[] sizes = words.get(2).equals("scalar") ? new String[0] : words.get(2).split("x");
    ByteBuffer bytes = ByteBuffer.allocate(8 * words.size()).order(ByteOrder.nativeOrder());
    for (String element : words.subList(3, words.size())) {
      switch (dtype) {
        case FLOAT32 -> bytes.putFloat(Float.parseFloat(element));
        case FLOAT64 -> bytes.putDouble(Double.parseDouble(element));
        case INT64 -> bytes.putLong(Long.parseLong(element));
        case INT32 -> bytes.putInt(Integer.parseInt(element));
        case INT16 -> bytes.putShort(Short.parseShort(element));
        default -> bytes.put((byte) Integer.parseInt(element));
      }
    }
    long[] shape = Arrays.stream(sizes).mapToLong(Long::parseLong).toArray();
    return Tensor.copyOf(bytes.flip(), dtype, shape);
  }

  private static void assertSameValue(Object expected, Object actual) {
    if (expected instanceof Tensor) {
      assertSameTensor((Tensor) expected, (Tensor) actual);
    } else if (expected instanceof byte[]) {
      assertArrayEquals((byte[]) expected, (byte[]) actual);
    } else if (expected instanceof List) {
      List<?> items = (List<?>) actual;
      assertEquals("is a tuple", expected instanceof Tuple, actual instanceof Tuple);
      assertEquals(((List<?>) expected).size(), items.size());
      for (int i = 0; i < items.size(); i++) {
        assertSameValue(((List<?>) expected).get(i), items.get(i));
      }
    } else if (expected instanceof Map) {
      Map<?, ?> dict = (Map<?, ?>) actual;
      assertEquals(((Map<?, ?>) expected).keySet(), dict.keySet());
      ((Map<?, ?>) expected).forEach((key, item) -> assertSameValue(item, dict.get(key)));
    } else {
      assertEquals(expected, actual);
    }
  }

  private static void assertSameTensor(Tensor expected, Tensor actual) {
    assertEquals(expected.dtype(), actual.dtype());
    assertArrayEquals(expected.shape(), actual.shape());
    ByteBuffer wanted = bytesOf(expected);
    ByteBuffer got = bytesOf(actual);
    if (!expected.dtype().isFloating()) {
      assertArrayEquals(wanted.array(), got.array());
      return;
    }
    boolean single = expected.dtype() == DType.FLOAT32;
    while (wanted.hasRemaining()) {
      double x = single ? wanted.getFloat() : wanted.getDouble();
      double y = single ? got.getFloat() : got.getDouble();
      boolean close = Double.isFinite(x) && Math.abs(x - y) <= 1e-5 * (1 + Math.abs(x));
      assertTrue("expected " + x + " but got " + y, close || Double.compare(x, y) == 0);
    }
  }

  private static ByteBuffer bytesOf(Tensor tensor) {
    ByteBuffer bytes = ByteBuffer.allocate((int) tensor.numel() * tensor.dtype().size());
    tensor.copyTo(bytes);
    return bytes.flip().order(ByteOrder.nativeOrder());
  }
}
