// The one interface from which SWIG makes the JNI and the cgo layer. Each language's typemaps, which
// turn handles into integers and pointers into arrays or slices, are in its own folder.
%module raw
%{
#include <weft.h>
%}

#if defined(SWIGJAVA)
%include "bindings/java/typemaps.i"
#elif defined(SWIGGO)
%include "bindings/go/typemaps.i"
#endif

%include "weft.h"
