// For libFuzzer: any text is translated, or refused with a message.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

#include "porting/tal/translate.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// Few changes of bytes get past the parser, so most here put some words in the place of others.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::mt19937 random(seed);
  if (size == 0 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  std::string text(data, data + size);
  const auto words = [&] {
    const auto gap = [&](std::size_t from) {
      return std::min(text.find_first_of(" \n;,()", from), size);
    };
    const std::size_t start = std::min(gap(random() % size) + 1, size);
    std::size_t end = gap(start);
    while (random() % 3 == 0) end = gap(end + 1);
    return std::pair(start, end - start);
  };
  const auto [to, old_length] = words();
  const auto [from, length] = words();
  text.replace(to, old_length, text.substr(from, length));
  return text.copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);

  // A test program names its dialect in its first line.
  talc::Options options;
  if (text.starts_with("! dialect: tal")) options.dialect = talc::Dialect::kTal;
  if (text.starts_with("! dialect: eptal")) options.dialect = talc::Dialect::kEptal;
  options.system_folders = {"porting/guardian/tal", "porting/tal/system"};

  std::ostringstream messages;
  try {
    const bool is_sound = talc::translate("main.tal", options, messages, text).is_sound;
    if (!is_sound && messages.view().find("error: ") == std::string::npos) std::abort();
  } catch (const std::runtime_error&) {
    return -1;  // It is not text.
  }
  return 0;
}
