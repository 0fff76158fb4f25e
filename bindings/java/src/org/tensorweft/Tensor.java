package org.tensorweft;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.IntFunction;

/**
 * An array of numbers in native memory. {@link Ops} has the arithmetic.
 *
 * <p>Elements are in row-major order, and buffers in native byte order. The static methods give
 * tensors that are yours to close, or to hand to {@link Context#own}. Their shape must account for
 * every element: an empty one is that of a single number.
 */
public final class Tensor extends Resource {
  private static final RemoteFn<Double> ITEM = RemoteFn.of("weft::item", Double.class);

  private volatile ByteBuffer mapped;

  Tensor(long handle) {
    super("tensor", handle);
  }

  /** Copies {@code elements} into a tensor of {@link DType#FLOAT32}. */
  public static Tensor of(float[] elements, long... shape) {
    return copyArray(DType.FLOAT32, elements, elements.length, shape);
  }

  /** Copies {@code elements} into a tensor of {@link DType#FLOAT64}. */
  public static Tensor of(double[] elements, long... shape) {
    return copyArray(DType.FLOAT64, elements, elements.length, shape);
  }

  /** Copies {@code elements} into a tensor of {@link DType#INT64}. */
  public static Tensor of(long[] elements, long... shape) {
    return copyArray(DType.INT64, elements, elements.length, shape);
  }

  /** Copies {@code elements} into a tensor of {@link DType#INT32}. */
  public static Tensor of(int[] elements, long... shape) {
    return copyArray(DType.INT32, elements, elements.length, shape);
  }

  /** Copies {@code elements} into a tensor of {@link DType#INT16}. */
  public static Tensor of(short[] elements, long... shape) {
    return copyArray(DType.INT16, elements, elements.length, shape);
  }

  /** Copies {@code elements} into a tensor of {@link DType#INT8}. */
  public static Tensor of(byte[] elements, long... shape) {
    return copyArray(DType.INT8, elements, elements.length, shape);
  }

  /** Copies {@code elements} into a tensor of {@link DType#BOOL}. */
  public static Tensor of(boolean[] elements, long... shape) {
    return copyArray(DType.BOOL, elements, elements.length, shape);
  }

  /** Copies the remaining bytes of {@code elements} into a tensor. The buffer stays as it is. */
  public static Tensor copyOf(ByteBuffer elements, DType dtype, long... shape) {
    ByteBuffer rest = elements.slice();
    int size = rest.capacity();
    Object source = rest.isDirect() ? rest : ByteBuffer.allocate(size).put(rest).array();
    return new Tensor(Errors.check(Abi.weft_tensor_new(dtype.number, shape.clone(), source, size)));
  }

  /**
   * Makes a tensor that uses the remaining bytes of a writable direct buffer, without a copy. The
   * buffer is kept from collection for as long as anything uses the tensor's elements.
   */
  public static Tensor wrap(ByteBuffer elements, DType dtype, long... shape) {
    return wrap(elements, null, dtype, shape);
  }

  /**
   * Wraps a buffer that a pool or an arena owns. Keep it valid until {@code onRelease} has run, on
   * another thread, which may be well after the tensor has been closed.
   */
  public static Tensor wrap(ByteBuffer elements, Runnable onRelease, DType dtype, long... shape) {
    if (!elements.isDirect() || elements.isReadOnly()) {
      throw Errors.invalid("only a writable direct buffer can be wrapped, not %s", elements);
    }
    ByteBuffer rest = elements.slice();
    return new Tensor(
        Events.expect(
            unused -> {
              Reference.reachabilityFence(rest);
              if (onRelease != null) {
                Threads.CALLBACKS.execute(onRelease);
              }
            },
            (queue, tag) -> Abi.weft_tensor_adopt(dtype.number, shape.clone(), rest, queue, tag)));
  }

  /**
   * Shares the elements of another native library's tensor, and takes over the {@code
   * DLManagedTensor} at {@code address} unless it throws. Its deleter is called on whichever thread
   * uses the elements last. Nothing can check that address: a wrong one may crash the JVM.
   */
  public static Tensor fromDlpack(long address) {
    return new Tensor(Errors.check(Abi.weft_tensor_from_dlpack(address)));
  }

  /**
   * Returns the address of a {@code DLManagedTensor} that shares the elements. They stay valid
   * until whoever takes it over calls its deleter.
   */
  public long toDlpack() {
    long[] address = new long[1];
    Errors.check(Abi.weft_tensor_to_dlpack(handle(), address));
    Reference.reachabilityFence(this);
    return address[0];
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return describe().dtype();
  }

  /** Returns where the elements are, such as "cpu" or "cuda:0". */
  public String device() {
    return (String) Context.LOCAL.invoke("weft::device", this);
  }

  /** Returns this tensor on {@code device}, in the context's scope. Gradients flow back. */
  public Tensor to(Context context, String device) {
    return (Tensor) context.invoke("aten::to.dtype_layout", this, Keyword.of("device", device));
  }

  /** Returns the size of each dimension. */
  public long[] shape() {
    return describe().shape();
  }

  /** Returns the number of elements. */
  public long numel() {
    return describe().numel();
  }

  /** Returns the only element. */
  public double item() {
    return Context.LOCAL.invoke(ITEM, this);
  }

  /** Returns a copy of the elements, which are {@link DType#FLOAT32}. */
  public float[] toFloatArray() {
    return toArray(DType.FLOAT32, float[]::new);
  }

  /** Returns a copy of the elements, which are {@link DType#FLOAT64}. */
  public double[] toDoubleArray() {
    return toArray(DType.FLOAT64, double[]::new);
  }

  /** Returns a copy of the elements, which are {@link DType#INT64}. */
  public long[] toLongArray() {
    return toArray(DType.INT64, long[]::new);
  }

  /** Returns a copy of the elements, which are {@link DType#INT32}. */
  public int[] toIntArray() {
    return toArray(DType.INT32, int[]::new);
  }

  /** Returns a copy of the elements, which are {@link DType#INT16}. */
  public short[] toShortArray() {
    return toArray(DType.INT16, short[]::new);
  }

  /** Returns a copy of the elements, which are {@link DType#INT8}. */
  public byte[] toByteArray() {
    return toArray(DType.INT8, byte[]::new);
  }

  /** Returns a copy of the elements, which are {@link DType#BOOL}. */
  public boolean[] toBooleanArray() {
    return toArray(DType.BOOL, boolean[]::new);
  }

  /** Copies the elements to {@code destination} at its position, and advances that. */
  public void copyTo(ByteBuffer destination) {
    int size = describe().bytes();
    if (destination.isReadOnly() || destination.remaining() < size) {
      throw Errors.invalid("cannot write %d bytes to %s", size, destination);
    }
    if (destination.isDirect()) {
      read(destination.slice().slice(0, size), size);
      destination.position(destination.position() + size);
    } else {
      destination.put(read(new byte[size], size));
    }
  }

  /**
   * Returns a read-only view of a contiguous CPU tensor's elements. They stay valid for as long as
   * the buffer is reachable, even after the tensor has been closed.
   */
  public ByteBuffer map() {
    return mapping().asReadOnlyBuffer().order(ByteOrder.nativeOrder());
  }

  /**
   * Returns a view like that of {@link #map}, but writable. Call it anew for each change, so that a
   * backward that needs the old elements fails rather than uses the new.
   */
  public ByteBuffer mapForWriting() {
    ByteBuffer view = mapping().duplicate().order(ByteOrder.nativeOrder());
    Mappings.announceWrite(handle());
    Reference.reachabilityFence(this);
    return view;
  }

  /** Makes this a parameter, whose gradient a backward computes, and returns it. */
  public Tensor requireGrad() {
    Values.closeAll(Context.LOCAL.invoke("weft::require_grad", this));
    return this;
  }

  /** Returns whether this is a parameter, or has a history that leads to one. */
  public boolean requiresGrad() {
    return (Boolean) Context.LOCAL.invoke("weft::requires_grad", this);
  }

  /** Drops the gradient that backwards outside any pass have given this parameter. */
  public void clearGradient() {
    Context.LOCAL.invoke("weft::clear_gradient", this);
  }

  @Override
  public void close() {
    super.close();
    mapped = null;
  }

  /** Returns the dtype and the shape, as in "float32[2, 3]". */
  @Override
  public String toString() {
    try {
      Layout layout = describe();
      String device = device();
      return layout.dtype().name().toLowerCase(Locale.ROOT)
          + Arrays.toString(layout.shape())
          + (device.equals("cpu") ? "" : " on " + device);
    } catch (WeftException e) {
      return "a closed tensor";
    }
  }

  private record Layout(DType dtype, long[] shape) {
    long numel() {
      return Arrays.stream(shape).reduce(1, (product, size) -> product * size);
    }

    int bytes() {
      return Values.arrayLength(numel() * dtype.size(), "bytes");
    }
  }

  private static Tensor copyArray(DType dtype, Object array, long length, long[] shape) {
    long size = length * dtype.size();
    return new Tensor(Errors.check(Abi.weft_tensor_new(dtype.number, shape.clone(), array, size)));
  }

  private Layout describe() {
    long[] sizes = new long[Abi.WEFT_MAX_RANK];
    int[] dtype = new int[1];
    long[] rank = new long[1];
    Errors.check(Abi.weft_tensor_describe(handle(), sizes, dtype, rank));
    Reference.reachabilityFence(this);
    return new Layout(DType.forNumber(dtype[0]), Arrays.copyOf(sizes, (int) rank[0]));
  }

  private <A> A toArray(DType wanted, IntFunction<A> newArray) {
    Layout layout = describe();
    if (layout.dtype() != wanted) {
      throw Errors.invalid("expected a tensor of %s but got %s", wanted, this);
    }
    int length = Values.arrayLength(layout.numel(), "elements");
    return read(newArray.apply(length), (long) length * wanted.size());
  }

  private <A> A read(A destination, long size) {
    Errors.check(Abi.weft_tensor_read(handle(), destination, size));
    Reference.reachabilityFence(this);
    return destination;
  }

  private ByteBuffer mapping() {
    long handle = handle();
    ByteBuffer buffer = mapped;
    if (buffer == null) {
      // Refuses a tensor that no buffer can span.
      describe().bytes();
      buffer = Mappings.map(handle);
      mapped = buffer;
    }
    return buffer;
  }
}
