// A column borrowed through Arrow's C stream interface, whose three structs are a fixed ABI:
// https://arrow.apache.org/docs/format/CStreamInterface.html
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common.hpp"

namespace relicglass::bindings {

struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

// The buffers of a column's chunks stay alive as long as this does.
struct ArrowColumn {
  struct Release {
    void operator()(ArrowArray* array) const {
      if (array->release != nullptr) array->release(array);
      delete array;
    }
  };

  std::string format;
  std::vector<std::unique_ptr<ArrowArray, Release>> chunks;

  explicit ArrowColumn(py::handle column) {
    const py::capsule capsule = column.attr("__arrow_c_stream__")();
    auto* stream = capsule.get_pointer<ArrowArrayStream>();
    ArrowSchema schema{};
    if (stream->get_schema(stream, &schema) != 0) throw InputError("a column has no Arrow type");
    format = schema.format;
    schema.release(&schema);
    while (true) {
      std::unique_ptr<ArrowArray, Release> chunk(new ArrowArray{});
      if (stream->get_next(stream, chunk.get()) != 0) throw InputError("a column's Arrow stream failed");
      if (chunk->release == nullptr) return;
      chunks.push_back(std::move(chunk));
    }
  }
};

}  // namespace relicglass::bindings
