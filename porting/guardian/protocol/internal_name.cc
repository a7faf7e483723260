#include "porting/guardian/protocol/internal_name.h"

#include <algorithm>

namespace guardian {

namespace {

constexpr std::size_t kField = 8;

}  // namespace

std::string external_name(const InternalName& name) {
  std::string text;
  for (std::size_t start = 0; start < name.size(); start += kField) {
    std::string_view field(&name[start], kField);
    if (start != 0) {
      text += '.';
    } else if (field.starts_with('\\')) {  // The network form: a node number replaces the $.
      text += '$';
      field.remove_prefix(2);
    }
    text += field.substr(0, field.find_last_not_of(' ') + 1);
  }
  return text.erase(text.find_last_not_of('.') + 1);
}

InternalName internal_name(std::string_view name) {
  InternalName result;
  result.fill(' ');
  const auto drop_part = [&] { name.remove_prefix(std::min(name.find('.'), name.size() - 1) + 1); };
  if (name.starts_with('\\')) drop_part();
  for (std::size_t start = 0; start < result.size() && !name.empty(); start += kField) {
    name.substr(0, name.find_first_of(".:")).copy(&result[start], kField);
    drop_part();
  }
  return result;
}

}  // namespace guardian
