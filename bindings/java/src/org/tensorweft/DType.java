package org.tensorweft;

/** The type of a tensor's elements. */
public enum DType {
  /** Bytes from 0 to 255. */
  UINT8(Abi.WEFT_UINT8, 1),
  /** Java's {@code byte}. */
  INT8(Abi.WEFT_INT8, 1),
  /** Java's {@code short}. */
  INT16(Abi.WEFT_INT16, 2),
  /** Java's {@code int}. */
  INT32(Abi.WEFT_INT32, 4),
  /** Java's {@code long}. */
  INT64(Abi.WEFT_INT64, 8),
  /** IEEE half precision. */
  FLOAT16(Abi.WEFT_FLOAT16, 2),
  /** Java's {@code float}. */
  FLOAT32(Abi.WEFT_FLOAT32, 4),
  /** Java's {@code double}. */
  FLOAT64(Abi.WEFT_FLOAT64, 8),
  /** A byte of 0 or 1. */
  BOOL(Abi.WEFT_BOOL, 1),
  /** The upper half of a {@code float}. */
  BFLOAT16(Abi.WEFT_BFLOAT16, 2);

  private static final DType[] ALL = values();

  final int number;
  private final int size;

  DType(int number, int size) {
    this.number = number;
    this.size = size;
  }

  /** Returns the bytes of one element. */
  public int size() {
    return size;
  }

  /** Returns whether the elements are floating-point numbers. */
  public boolean isFloating() {
    return this == FLOAT16 || this == BFLOAT16 || this == FLOAT32 || this == FLOAT64;
  }

  static DType forNumber(int number) {
    for (DType dtype : ALL) {
      if (dtype.number == number) {
        return dtype;
      }
    }
    throw new WeftException(Code.UNIMPLEMENTED, "this JAR knows no dtype number " + number);
  }
}
