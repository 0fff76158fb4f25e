package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Converts between Java's objects and native values. {@link Context} lists the pairs. */
final class Values {
  /** The native limit, which also stops a list that contains itself. */
  private static final int MAX_DEPTH = 64;

  private static final int USUAL_ITEMS = 4;
  private static final int USUAL_BYTES = 64;

  private Values() {}

  /** Returns a handle that is valid while {@code value} is reachable and {@code temps} open. */
  static long encode(Object value, Handles temps) {
    return encode(value, temps, 0);
  }

  private static long encode(Object value, Handles temps, int depth) {
    if (value == null) {
      return 0;
    }
    if (value instanceof Resource) {
      return ((Resource) value).handle();
    }
    if (value instanceof Store) {
      return ((Store) value).state.handle();
    }
    if (value instanceof Model) {
      return ((Model) value).state.handle();
    }
    if (value instanceof RemoteModel) {
      return ((RemoteModel) value).reference().handle();
    }
    return temps.hold(make(value, temps, depth));
  }

  private static long make(Object value, Handles temps, int depth) {
    if (value instanceof String) {
      return Abi.weft_string_new(((String) value).getBytes(UTF_8));
    } else if (value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte) {
      return Abi.weft_int_new(((Number) value).longValue());
    } else if (value instanceof Double || value instanceof Float) {
      return Abi.weft_float_new(((Number) value).doubleValue());
    } else if (value instanceof Boolean) {
      return Abi.weft_bool_new((Boolean) value ? 1 : 0);
    } else if (value instanceof byte[]) {
      return Abi.weft_bytes_new(value, ((byte[]) value).length);
    } else if (value instanceof long[]) {
      return Abi.weft_int_list_new((long[]) value);
    } else if (value instanceof DType) {
      return Abi.weft_int_new(((DType) value).number);
    } else if (value instanceof WorkerInfo) {
      Object[] parts = {((WorkerInfo) value).name(), ((WorkerInfo) value).rank()};
      return container(Abi.WEFT_KIND_TUPLE, parts, temps, depth);
    } else if (value instanceof ShardedTable table) {
      return make(table.toTuple(), temps, depth);
    } else if (value instanceof ServedObject) {
      return ObjectLoan.lend((ServedObject) value);
    } else if (value instanceof List) {
      int kind = value instanceof Tuple ? Abi.WEFT_KIND_TUPLE : Abi.WEFT_KIND_LIST;
      return container(kind, ((List<?>) value).toArray(), temps, depth);
    } else if (value instanceof Map) {
      List<Object> items = new ArrayList<>();
      ((Map<?, ?>) value).forEach((key, item) -> items.addAll(Arrays.asList(key, item)));
      return container(Abi.WEFT_KIND_DICT, items.toArray(), temps, depth);
    } else if (value.getClass().isArray()) {
      IntStream indices = IntStream.range(0, Array.getLength(value));
      Object[] items = indices.mapToObj(i -> Array.get(value, i)).toArray();
      return container(Abi.WEFT_KIND_LIST, items, temps, depth);
    }
    Class<?> type = value.getClass();
    boolean foreign =
        type.getPackageName().equals(Values.class.getPackageName())
            && type.getClassLoader() != Values.class.getClassLoader();
    throw Errors.invalid(
        "a %s%s cannot be passed as a value",
        type.getName(), foreign ? " of another class loader" : "");
  }

  private static long container(int kind, Object[] items, Handles temps, int depth) {
    if (depth == MAX_DEPTH) {
      throw Errors.invalid("containers cannot be nested more than %d deep", MAX_DEPTH);
    }
    long[] handles = new long[items.length];
    for (int i = 0; i < items.length; i++) {
      handles[i] = encode(items[i], temps, depth + 1);
    }
    return Abi.weft_container_new(kind, handles);
  }

  /** Takes over {@code handle}, even if it throws. Resources go to {@code owner}, unless null. */
  static Object decode(long handle, Holdings owner) {
    Resource resource;
    switch (Handles.kindOf(handle)) {
      case Abi.WEFT_KIND_TENSOR:
        resource = new Tensor(handle);
        break;
      case Abi.WEFT_KIND_RREF:
        resource = new RRef(handle);
        break;
      case Abi.WEFT_KIND_OBJECT:
      case Abi.WEFT_KIND_FUTURE:
        resource = new Resource("object", handle);
        break;
      default:
        try {
          return copy(handle, owner);
        } finally {
          Handles.free(handle);
        }
    }
    if (owner != null) {
      owner.add(resource);
    }
    return resource;
  }

  private static Object copy(long handle, Holdings owner) {
    switch (Handles.kindOf(handle)) {
      case Abi.WEFT_KIND_NONE:
        return null;
      case Abi.WEFT_KIND_BOOL:
        int[] flag = new int[1];
        Errors.check(Abi.weft_bool_get(handle, flag));
        return flag[0] != 0;
      case Abi.WEFT_KIND_INT:
        long[] whole = new long[1];
        Errors.check(Abi.weft_int_get(handle, whole));
        return whole[0];
      case Abi.WEFT_KIND_FLOAT:
        double[] real = new double[1];
        Errors.check(Abi.weft_float_get(handle, real));
        return real[0];
      case Abi.WEFT_KIND_STRING:
        return new String(bytesOf(handle), UTF_8);
      case Abi.WEFT_KIND_BYTES:
        return bytesOf(handle);
      case Abi.WEFT_KIND_LIST:
        return new ArrayList<>(Arrays.asList(itemsOf(handle, owner)));
      case Abi.WEFT_KIND_TUPLE:
        return new Tuple(itemsOf(handle, owner));
      case Abi.WEFT_KIND_DICT:
        Object[] items = itemsOf(handle, owner);
        Map<Object, Object> dict = new LinkedHashMap<>();
        for (int i = 0; i < items.length; i += 2) {
          closeAll(dict.put(items[i], items[i + 1]));
        }
        return dict;
      case Abi.WEFT_KIND_HOST_OBJECT:
        return ObjectLoan.find(handle);
      default:
        throw new WeftException(
            Code.UNIMPLEMENTED, "this JAR knows no value of kind " + Handles.kindOf(handle));
    }
  }

  private static byte[] bytesOf(long handle) {
    long[] size = new long[1];
    byte[] bytes = new byte[USUAL_BYTES];
    Errors.check(Abi.weft_string_get(handle, bytes, size));
    bytes = Arrays.copyOf(bytes, arrayLength(size[0], "bytes"));
    if (bytes.length > USUAL_BYTES) {
      Errors.check(Abi.weft_string_get(handle, bytes, size));
    }
    return bytes;
  }

  /** Decodes the items of a container, which it borrows. */
  static Object[] itemsOf(long container, Holdings owner) {
    long[] size = new long[1];
    long[] handles = new long[USUAL_ITEMS];
    Errors.check(Abi.weft_container_get(container, handles, size));
    if (size[0] > USUAL_ITEMS) {
      handles = new long[arrayLength(size[0], "items")];
      Errors.check(Abi.weft_container_get(container, handles, size));
    }
    Object[] items = new Object[(int) size[0]];
    int next = 0;
    try {
      for (; next < items.length; next++) {
        items[next] = decode(handles[next], owner);
      }
      return items;
    } catch (RuntimeException | Error e) {
      Arrays.stream(handles, next + 1, items.length).forEach(Handles::free);
      closeAll(Arrays.asList(items));
      throw e;
    }
  }

  static int arrayLength(long count, String what) {
    if (count > Integer.MAX_VALUE) {
      throw new WeftException(
          Code.OUT_OF_RANGE, count + " " + what + " are too many for a Java array or buffer");
    }
    return (int) count;
  }

  /** Closes the resources in a decoded value that nobody will get. */
  static void closeAll(Object value) {
    if (value instanceof Resource) {
      ((Resource) value).close();
    } else if (value instanceof Collection) {
      ((Collection<?>) value).forEach(Values::closeAll);
    } else if (value instanceof Map) {
      closeAll(((Map<?, ?>) value).keySet());
      closeAll(((Map<?, ?>) value).values());
    }
  }

  /** Casts a decoded value, or converts a number. None is null, which no primitive type takes. */
  @SuppressWarnings("unchecked") // The Class<T> of a primitive type has the wrapper for its T.
  static <T> T as(Object value, Class<T> type) {
    if (type.isInstance(value) || (value == null && (!type.isPrimitive() || type == void.class))) {
      return (T) value;
    }
    Class<?> wrapper = MethodType.methodType(type).wrap().returnType();
    if (wrapper.isInstance(value)) {
      return (T) value;
    } else if (value instanceof Long && wrapper == Integer.class) {
      int narrow = ((Long) value).intValue();
      if (narrow != (Long) value) {
        throw Errors.invalid("%d does not fit an int", value);
      }
      return (T) Integer.valueOf(narrow);
    } else if (value instanceof Number && wrapper == Double.class) {
      return (T) Double.valueOf(((Number) value).doubleValue());
    } else if (value instanceof Number && wrapper == Float.class) {
      return (T) Float.valueOf(((Number) value).floatValue());
    } else if (value instanceof Tuple && type == WorkerInfo.class && ((Tuple) value).size() == 2) {
      return (T) WorkerInfo.from(value);
    } else if (value instanceof Tuple parts && type == ShardedTable.class && parts.size() == 4) {
      return (T) new ShardedTable(parts);
    } else if (value instanceof RRef && type == RemoteModel.class) {
      return (T) new RemoteModel((RRef) value);
    }
    String found = value == null ? "null" : value.getClass().getSimpleName();
    throw Errors.invalid("expected %s but got %s", type.getSimpleName(), found);
  }

  static <E> List<E> asList(Object value, Class<E> element) {
    List<E> items = new ArrayList<>();
    for (Object item : (List<?>) as(present(value), List.class)) {
      items.add(as(item, element));
    }
    return items;
  }

  static <V> Map<String, V> asMap(Object value, Class<V> element) {
    Map<String, V> entries = new LinkedHashMap<>();
    Map<?, ?> dict = as(present(value), Map.class);
    dict.forEach((key, item) -> entries.put(as(key, String.class), as(item, element)));
    return entries;
  }

  private static Object present(Object container) {
    if (container == null) {
      throw Errors.invalid("expected a container but got null");
    }
    return container;
  }
}
