// TensorFlow's TensorProto, as tf.io.serialize_tensor writes it.
#ifndef TP_FORMATS_TENSOR_PROTO_H
#define TP_FORMATS_TENSOR_PROTO_H

#include "base/error.h"

// From TensorFlow's DataType; TP_NO_TYPE for one that we lack.
tp_Type tp_type_from_tensorflow(uint64_t data_type);

typedef struct {
  tp_Type type;
  size_t rank;
  int64_t dims[TP_MAX_RANK];
  size_t count;
  tp_Span message, content;
} tp_TensorProto;

// Reads all but the values, and checks the type and the size limit. Failures are TP_BAD_RECORD.
bool tp_TensorProto_open(tp_TensorProto *proto, tp_Span message, tp_Type type, tp_Error *error);

// Writes its `count` values. Strings are tp_Span, and point into the message.
bool tp_TensorProto_read(const tp_TensorProto *proto, void *values, tp_Error *error);

#endif
