#include "porting/guardian/protocol/name.h"

#include <utility>

#include "porting/guardian/protocol/ascii.h"

namespace guardian {

using namespace ascii;

namespace {

constexpr std::size_t kMaxSequenceDigits = 13;

// Takes parts off the front of a text. After the first that is wrong, it has `failed`.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool skip(char c) {
    if (next() != c) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char c) { failed_ |= !skip(c); }

  // A letter, then letters and digits.
  std::string identifier(std::size_t max_length) {
    std::string result;
    while (result.size() <= max_length && (is_letter(next()) || is_digit(next()))) {
      result += next();
      rest_.remove_prefix(1);
    }
    failed_ |= result.empty() || result.size() > max_length || !is_letter(result[0]);
    return result;
  }

  void skip_node() {
    if (!skip('\\')) return;
    identifier(7);
    expect('.');
  }

  std::uint64_t number(std::size_t max_digits) {
    const bool leading_zero = next() == '0';
    std::uint64_t result = 0;
    std::size_t digits = 0;
    for (; digits <= max_digits && is_digit(next()); ++digits) {
      result = (result * 10) + (next() - '0');
      rest_.remove_prefix(1);
    }
    failed_ |= digits == 0 || digits > max_digits || (leading_zero && digits > 1);
    return result;
  }

  [[nodiscard]] bool parsed_all() const { return !failed_ && rest_.empty(); }

 private:
  [[nodiscard]] char next() const { return rest_.empty() ? '\0' : upper(rest_.front()); }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace

std::optional<ProcessName> parse_process_name(std::string_view text) {
  Cursor cursor(text);
  ProcessName result;
  cursor.skip_node();
  cursor.expect('$');
  if (cursor.skip(':')) {
    cursor.number(2);
    cursor.expect(':');
    cursor.number(5);
    cursor.expect(':');
    result.sequence = cursor.number(kMaxSequenceDigits);
  } else {
    result.name.assign(1, '$').append(cursor.identifier(kMaxNameLength - 1));
    if (cursor.skip(':')) result.sequence = cursor.number(kMaxSequenceDigits);
    if (cursor.skip('.')) {
      cursor.expect('#');
      result.qualifier.assign(1, '#').append(cursor.identifier(7));
      if (cursor.skip('.')) result.qualifier.append(1, '.').append(cursor.identifier(8));
    }
  }
  if (!cursor.parsed_all()) return std::nullopt;
  return result;
}

std::optional<DiskName> parse_disk_name(std::string_view text) {
  Cursor cursor(text);
  DiskName result;
  cursor.skip_node();
  if (cursor.skip('$')) {
    result.volume.assign(1, '$').append(cursor.identifier(7));
    cursor.expect('.');
  }
  result.file = cursor.identifier(8);
  if (cursor.skip('.')) result.subvolume = std::exchange(result.file, cursor.identifier(8));
  if (!cursor.parsed_all() || (!result.volume.empty() && result.subvolume.empty())) {
    return std::nullopt;
  }
  return result;
}

bool is_named(std::string_view text, std::string_view name) {
  Cursor cursor(text);
  cursor.skip_node();
  for (const char c : name) cursor.expect(c);
  return cursor.parsed_all();
}

bool is_receive(std::string_view text) { return is_named(text, "$RECEIVE"); }

bool is_reserved(std::string_view name) { return name.size() > 2 && name[1] >= 'X'; }

bool is_claimable(const ProcessName& name) {
  return !name.name.empty() && !name.sequence && name.qualifier.empty() && !is_reserved(name.name);
}

std::string full_text(const ProcessName& name) {
  std::string text = std::string(kNodePrefix).append(name.name);
  if (name.sequence) text.append(1, ':').append(std::to_string(*name.sequence));
  if (!name.qualifier.empty()) text.append(1, '.').append(name.qualifier);
  return text;
}

}  // namespace guardian
