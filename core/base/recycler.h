#pragma once

#include <cstddef>

// Memory for the small objects that every call and operator makes. A thread keeps up to 256 KiB of
// what it frees. glibc's own such cache holds seven blocks of a size, and going past that costs
// pipelined calls a fifth of their speed.
namespace weft::recycler {

// As operator new and sized operator delete.
void* Allocate(size_t bytes);
void Free(void* block, size_t bytes) noexcept;

}  // namespace weft::recycler
