#pragma once

// oneDNN's C interface, with each function that we use looked up on its first call. Include this
// before dnnl.hpp. One that is missing from the list fails to link.

#include <dnnl.h>

#include "core/ops/nn/onednn.h"

#define WEFT_ONEDNN(function)                                                        \
  [] {                                                                               \
    static auto* const found =                                                       \
        reinterpret_cast<decltype(function)*>(::weft::ops::FindInOneDnn(#function)); \
    return found;                                                                    \
  }()

// NOLINTBEGIN(readability-identifier-naming)
#define dnnl_dilated_convolution_backward_data_desc_init \
  WEFT_ONEDNN(dnnl_dilated_convolution_backward_data_desc_init)
#define dnnl_dilated_convolution_backward_weights_desc_init \
  WEFT_ONEDNN(dnnl_dilated_convolution_backward_weights_desc_init)
#define dnnl_dilated_convolution_forward_desc_init \
  WEFT_ONEDNN(dnnl_dilated_convolution_forward_desc_init)
#define dnnl_engine_create WEFT_ONEDNN(dnnl_engine_create)
#define dnnl_engine_destroy WEFT_ONEDNN(dnnl_engine_destroy)
#define dnnl_memory_create WEFT_ONEDNN(dnnl_memory_create)
#define dnnl_memory_desc_equal WEFT_ONEDNN(dnnl_memory_desc_equal)
#define dnnl_memory_desc_get_size WEFT_ONEDNN(dnnl_memory_desc_get_size)
#define dnnl_memory_desc_init_by_strides WEFT_ONEDNN(dnnl_memory_desc_init_by_strides)
#define dnnl_memory_desc_init_by_tag WEFT_ONEDNN(dnnl_memory_desc_init_by_tag)
#define dnnl_memory_desc_init_submemory WEFT_ONEDNN(dnnl_memory_desc_init_submemory)
#define dnnl_memory_destroy WEFT_ONEDNN(dnnl_memory_destroy)
#define dnnl_memory_get_data_handle WEFT_ONEDNN(dnnl_memory_get_data_handle)
#define dnnl_memory_get_engine WEFT_ONEDNN(dnnl_memory_get_engine)
#define dnnl_memory_get_memory_desc WEFT_ONEDNN(dnnl_memory_get_memory_desc)
#define dnnl_primitive_attr_create WEFT_ONEDNN(dnnl_primitive_attr_create)
#define dnnl_primitive_attr_destroy WEFT_ONEDNN(dnnl_primitive_attr_destroy)
#define dnnl_primitive_attr_set_scratchpad_mode WEFT_ONEDNN(dnnl_primitive_attr_set_scratchpad_mode)
#define dnnl_primitive_create WEFT_ONEDNN(dnnl_primitive_create)
#define dnnl_primitive_desc_destroy WEFT_ONEDNN(dnnl_primitive_desc_destroy)
#define dnnl_primitive_desc_iterator_create WEFT_ONEDNN(dnnl_primitive_desc_iterator_create)
#define dnnl_primitive_desc_iterator_destroy WEFT_ONEDNN(dnnl_primitive_desc_iterator_destroy)
#define dnnl_primitive_desc_iterator_fetch WEFT_ONEDNN(dnnl_primitive_desc_iterator_fetch)
#define dnnl_primitive_desc_query_md WEFT_ONEDNN(dnnl_primitive_desc_query_md)
#define dnnl_primitive_destroy WEFT_ONEDNN(dnnl_primitive_destroy)
#define dnnl_primitive_execute WEFT_ONEDNN(dnnl_primitive_execute)
#define dnnl_reorder_primitive_desc_create WEFT_ONEDNN(dnnl_reorder_primitive_desc_create)
#define dnnl_sgemm WEFT_ONEDNN(dnnl_sgemm)
#define dnnl_stream_create WEFT_ONEDNN(dnnl_stream_create)
#define dnnl_stream_destroy WEFT_ONEDNN(dnnl_stream_destroy)
#define dnnl_stream_wait WEFT_ONEDNN(dnnl_stream_wait)
// NOLINTEND(readability-identifier-naming)
