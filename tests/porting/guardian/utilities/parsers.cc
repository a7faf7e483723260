#include "tests/porting/guardian/utilities/parsers.h"

#include <cextdecs.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

void require(bool holds, const char* what, std::string_view text) {
  if (holds) return;
  std::fprintf(stderr, "%s: '%s'\n", what, std::string(text).c_str());
  std::abort();
}

}  // namespace

bool try_as_file_name(std::string_view text) {
  std::vector<char> name(text.begin(), text.end());
  std::vector<char> out(80);
  std::vector<char> old(24, ' ');
  short count = 0;
  short kind = 0;
  short length = 0;
  text.copy(old.data(), old.size());
  FNAMECOLLAPSE(old.data(), std::vector<char>(34).data());
  FNAMEEXPAND(std::string(text).c_str(), std::vector<char>(24).data(), old.data());
  for (int level = -1; level <= 2; ++level) {
    std::string edited = "\\n.$p:12.#a.b";
    length = static_cast<short>(edited.size());
    edited.resize(20);
    if (FILENAME_EDIT_(edited.data(), 20, &length, name.data(), name.size(), level,
                       text.size() % 4) == 0) {
      require(length == 0 ||
                  (FILENAME_SCAN_(edited.data(), length, &count, , , 3) == 0 && count == length),
              "an edited name is malformed", text);
    }
  }
  if (FILENAME_SCAN_(name.data(), name.size(), &count, &kind, , 3) != 0) return false;
  require(count <= std::ssize(name), "the count is too large", text);
  require(FILENAME_RESOLVE_(name.data(), count, out.data(), out.size(), &length) == 0 &&
              FILENAME_COMPARE_(name.data(), count, out.data(), length) == 0,
          "resolving changes a name", text);
  for (int subpart = 0; subpart <= 4 && kind != 2; ++subpart) {
    require(FILENAME_DECOMPOSE_(name.data(), count, out.data(), out.size(), &length, 0, 0,
                                subpart) == 0,
            "a sound name has no parts", text);
  }
  if (FILENAME_TO_OLDFILENAME_(name.data(), count, old.data()) == 0) {
    require(OLDFILENAME_TO_FILENAME_(old.data(), out.data(), out.size(), &length) == 0 &&
                FILENAME_COMPARE_(name.data(), count, out.data(), length) == 0,
            "the internal form changes a name", text);
  }
  return true;
}

bool try_as_format(std::string_view text) {
  const std::vector<char> format(text.begin(), text.end());
  std::vector<char> internal(text.size() + 4);
  std::vector<short> scales(3);
  short scale_count = 3;
  const short size = FORMATCONVERTX(internal.data(), internal.size(), format.data(), format.size(),
                                    scales.data(), &scale_count, 2);
  require(size >= -std::ssize(text) - 1, "an error lies beyond the format", text);
  if (size <= 0) return false;
  std::vector<double> reals = {-1.5e-7, 0, 99.9996, 1e300};
  std::vector<long long> integers = {-9223372036854775807 - 1, 42};
  std::vector<char> digits = {'0', '7'};
  const struct {
    void* address;
    short type, bytes, count;
  } list[] = {{digits.data(), 1, 2, 1}, {integers.data(), 0x306, 8, 2}, {reals.data(), 10, 8, 4}};
  std::vector<char> buffers(8UL * 30);
  std::vector<short> lengths(8);
  require(FORMATDATAX(buffers.data(), 30, 8, lengths.data(), internal.data(), list, 3, 0) != 273,
          "a converted format is refused", text);
  text.substr(text.size() / 2).copy(buffers.data(), buffers.size());
  FORMATDATAX(buffers.data(), 30, 8, lengths.data(), internal.data(), list + (text.size() % 3), 1,
              1);
  return true;
}
