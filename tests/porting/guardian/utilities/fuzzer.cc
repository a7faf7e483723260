#include <cstddef>

#include "tests/porting/guardian/utilities/parsers.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try_as_file_name({bytes, size});
  try_as_format({bytes, size});
  return 0;
}
