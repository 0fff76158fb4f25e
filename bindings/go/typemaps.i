// How weft.h looks from Go: handles are integers, a pointer and a size are a string or a slice, and
// an output is a pointer. Nothing is copied, and only adopting keeps a pointer after the call.

%apply int { int32_t };
%apply long long { int64_t };
%apply unsigned long long { uint64_t };

%rename("%(camelcase)s", %$isfunction) "";

%typemap(gotype) size_t "int"
%typemap(in) size_t "$1 = (size_t)$input;"
%typemap(out) size_t "$result = (intgo)$1;"

%define OUTPUT(c_type, go_type)
%typemap(gotype) c_type * go_type
%typemap(imtype) c_type * go_type
%typemap(in) c_type * "$1 = ($1_ltype)$input;"
%enddef

OUTPUT(int32_t, "*int32")
OUTPUT(int64_t, "*int64")
OUTPUT(uint64_t, "*uint64")
OUTPUT(size_t, "*int")
OUTPUT(double, "*float64")
OUTPUT(void *, "*unsafe.Pointer")

%ignore DLManagedTensor;
OUTPUT(struct DLManagedTensor, "unsafe.Pointer")
OUTPUT(struct DLManagedTensor *, "*unsafe.Pointer")

%define TEXT(name)
%typemap(gotype) (const char* name, size_t name ## _size) "string"
%typemap(in) (const char* name, size_t name ## _size) "$1 = $input.p; $2 = (size_t)$input.n;"
%typemap(freearg) (const char* name, size_t name ## _size) ""
%enddef

TEXT(class_name)
TEXT(function)
TEXT(message)
TEXT(schema)
TEXT(text)
TEXT(worker)

// SWIG takes a slice of 64-bit integers for a pointer, so each crosses as a []byte of the same length.
%define SLICE(pointer, size, go_type)
%typemap(gotype) (pointer, size_t size) go_type
%typemap(imtype) (pointer, size_t size) "[]byte"
%typemap(goin) (pointer, size_t size) "$result = *(*[]byte)(unsafe.Pointer(&$input))"
%typemap(in) (pointer, size_t size) "$1 = ($1_ltype)$input.array; $2 = (size_t)$input.len;"
%typemap(freearg) (pointer, size_t size) ""
%enddef

SLICE(char* buffer, capacity, "[]byte")
SLICE(const void* data, data_size, "[]byte")
SLICE(void* destination, destination_size, "[]byte")
SLICE(void* memory, memory_size, "[]byte")
SLICE(const weft_handle* handles, count, "[]uint64")
SLICE(weft_value* items, capacity, "[]uint64")
SLICE(const int64_t* numbers, count, "[]int64")
SLICE(const int64_t* shape, rank, "[]int64")
SLICE(int64_t* sizes, capacity, "[]int64")
SLICE(const weft_value* handles, count, "[]uint64")

// The one text that comes back as a pointer is static.
%typemap(imtype) const char* weft_version "*byte"
%typemap(out) const char* weft_version "$result = (void*)$1;"
%typemap(goout) const char* weft_version "$result = C.GoString((*C.char)(unsafe.Pointer($input)))"
