// How weft.h looks from Java: handles are longs, text is a byte[] of UTF-8, and a pointer with a
// length is an array. The generated classes are private to the package, which never passes null.
%include "enumsimple.swg"
%javaconst(1);
%pragma(java) jniclassclassmodifiers = "final class"
%pragma(java) moduleclassmodifiers = "final class"
%pragma(java) jniclasscode = %{
  static {
    NativeLoader.load();
  }
%}

%{
// Room for the copy of an array: `small` if that is enough. Throws if it returns null.
static void* room_for(JNIEnv* env, size_t size, void* small, size_t small_size) {
  void* room = size <= small_size ? small : malloc(size);
  if (room == NULL) SWIG_JavaThrowException(env, SWIG_JavaOutOfMemoryError, "no native memory");
  return room;
}
%}

%apply int { int32_t };
%apply long long { int64_t, uint64_t, size_t };

%define JAVA_TYPE(PARAMETERS, JNI, JAVA)
%typemap(jni) PARAMETERS JNI
%typemap(jtype) PARAMETERS JAVA
%typemap(jstype) PARAMETERS JAVA
%typemap(javain) PARAMETERS "$javainput"
%enddef

// A handle that a function gives becomes its result. An error's kind tells the two apart.
%typemap(in, numinputs = 0) weft_handle* out (weft_handle made = 0) "$1 = &made;"
%typemap(argout) weft_handle* out "if ($result == 0) $result = (jlong)*$1;"
%apply weft_handle* out { weft_handle* mapping };

// Any other output is the first element of an array.
%define OUTPUT(TYPE, ELEMENT, Element)
JAVA_TYPE(TYPE*, "j" #ELEMENT "Array", #ELEMENT "[]")
%typemap(in) TYPE* (TYPE value = 0) "$1 = &value;"
%typemap(argout) TYPE* {
  const j ## ELEMENT element = (j ## ELEMENT)*$1;
  (*jenv)->Set ## Element ## ArrayRegion(jenv, $input, 0, 1, &element);
}
%enddef
OUTPUT(int32_t, int, Int)
OUTPUT(int64_t, long, Long)
OUTPUT(uint64_t, long, Long)
OUTPUT(size_t, long, Long)
OUTPUT(double, double, Double)

// DLPack's struct is only an address.
%ignore DLManagedTensor;
JAVA_TYPE(struct DLManagedTensor*, "jlong", "long")
%typemap(in) struct DLManagedTensor* "$1 = ($1_ltype)$input;"
OUTPUT(struct DLManagedTensor*, long, Long)

// Arrays are copied, since a call may wait, and must not hold up the collector meanwhile.
%define ARRAY(PARAMETERS, ELEMENT, Element)
JAVA_TYPE(PARAMETERS, "j" #ELEMENT "Array", #ELEMENT "[]")
%typemap(in) PARAMETERS (j ## ELEMENT small[64]) {
  $2 = (size_t)(*jenv)->GetArrayLength(jenv, $input);
  $1 = room_for(jenv, $2 * sizeof(j ## ELEMENT), small, sizeof small);
  if ($1 == NULL) return $null;
  (*jenv)->Get ## Element ## ArrayRegion(jenv, $input, 0, (jsize)$2, (j ## ELEMENT*)$1);
}
%typemap(argout) PARAMETERS ""
%typemap(freearg) PARAMETERS "if ((void*)$1 != small$argnum) free((void*)$1);"
%enddef

%define OUTPUT_ARRAY(PARAMETERS, ELEMENT, Element)
ARRAY(PARAMETERS, ELEMENT, Element)
%typemap(argout) PARAMETERS {
  (*jenv)->Set ## Element ## ArrayRegion(jenv, $input, 0, (jsize)$2, (j ## ELEMENT*)$1);
}
%enddef

ARRAY((const char* text, size_t text_size), byte, Byte)
%apply (const char* text, size_t text_size) {
  (const char* class_name, size_t class_name_size),
  (const char* function, size_t function_size),
  (const char* message, size_t message_size),
  (const char* schema, size_t schema_size),
  (const char* worker, size_t worker_size)
};
ARRAY((const weft_handle* handles, size_t count), long, Long)
ARRAY((const weft_value* handles, size_t count), long, Long)
ARRAY((const int64_t* numbers, size_t count), long, Long)
ARRAY((const int64_t* shape, size_t rank), long, Long)
OUTPUT_ARRAY((char* buffer, size_t capacity), byte, Byte)
OUTPUT_ARRAY((weft_value* items, size_t capacity), long, Long)
OUTPUT_ARRAY((int64_t* sizes, size_t capacity), long, Long)

// Elements are a direct buffer or an array of any primitive type. The functions that take them only
// copy, so an array may stay pinned for as long.
%define ELEMENTS(PARAMETER, RELEASE_MODE)
JAVA_TYPE(PARAMETER, "jobject", "Object")
%typemap(in) PARAMETER (int pinned) {
  pinned = (*jenv)->GetDirectBufferCapacity(jenv, $input) < 0;
  $1 = pinned ? (*jenv)->GetPrimitiveArrayCritical(jenv, $input, NULL)
              : (*jenv)->GetDirectBufferAddress(jenv, $input);
}
%typemap(freearg) PARAMETER {
  if (pinned$argnum && $1 != NULL) {
    (*jenv)->ReleasePrimitiveArrayCritical(jenv, $input, $1, RELEASE_MODE);
  }
}
%enddef
ELEMENTS(const void* data, JNI_ABORT)
ELEMENTS(void* destination, 0)

// Memory that outlives the call is a direct buffer, which never moves.
JAVA_TYPE((void* memory, size_t memory_size), "jobject", "java.nio.ByteBuffer")
%typemap(in) (void* memory, size_t memory_size) {
  $1 = (*jenv)->GetDirectBufferAddress(jenv, $input);
  $2 = (size_t)(*jenv)->GetDirectBufferCapacity(jenv, $input);
}

JAVA_TYPE((void** address, size_t* size), "jobjectArray", "java.nio.ByteBuffer[]")
%typemap(in) (void** address, size_t* size) (void* start = NULL, size_t bytes = 0) {
  $1 = &start;
  $2 = &bytes;
}
%typemap(argout) (void** address, size_t* size) {
  static char nothing;
  jobject buffer = (*jenv)->NewDirectByteBuffer(jenv, *$2 > 0 ? *$1 : &nothing, (jlong)*$2);
  if (!(*jenv)->ExceptionCheck(jenv)) (*jenv)->SetObjectArrayElement(jenv, $input, 0, buffer);
}

// An event is four longs, written at once.
%define EVENT (int32_t* event, uint64_t* tag, weft_request* request, weft_handle* payload) %enddef
JAVA_TYPE(EVENT, "jlongArray", "long[]")
%typemap(in) EVENT (int32_t kind = 0, uint64_t words[3] = {0}) {
  $1 = &kind;
  $2 = &words[0];
  $3 = &words[1];
  $4 = &words[2];
}
%typemap(argout) EVENT {
  const jlong fields[] = {*$1, (jlong)*$2, (jlong)*$3, (jlong)*$4};
  (*jenv)->SetLongArrayRegion(jenv, $input, 0, 4, fields);
}
