// `#pragma pack(2)` does most of the work. The exception is a "floating" structure: an untagged
// inner one that begins with a char, and so may start at an odd offset. It is packed to single
// bytes, and its padding is spelled out in unnamed bit-fields, which initializers pass over. The
// compiler works out their widths, from an expression that is odd when the offset is.

#include "porting/cc/fieldalign.h"

#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace cc {

namespace {

constexpr int kWordBits = 16;

// An expression with the parity of an offset; nothing if that cannot be known.
using Parity = std::optional<std::string>;
const Parity kEven = "0";

bool is_shared2(Mode mode) { return mode == Mode::kShared2 || mode == Mode::kCshared2; }

bool is_inline(const Member& member) {
  return member.defined != nullptr && member.type.record == member.defined;
}

bool floats(const Record& parent, const Member& member) {
  if (parent.mode != Mode::kShared2 || !is_inline(member) || !member.defined->tag.empty()) {
    return false;
  }
  const Record& inner = *member.defined;
  const auto is_char = [&](const Member& each) {
    return each.width.empty() && (each.type.kind == Type::kByte || floats(inner, each));
  };
  return !inner.members.empty() &&
         (inner.is_union ? std::ranges::all_of(inner.members, is_char) : is_char(inner.members[0]));
}

// Whether a floating structure has the same layout wherever it starts.
bool is_all_chars(const Record& record) {
  return std::ranges::all_of(record.members, [&](const Member& each) {
    return each.width.empty() &&
           (each.type.kind == Type::kByte || (floats(record, each) && is_all_chars(*each.defined)));
  });
}

// sum = product { ("+" | "-") product }; product = factor { "*" factor };
// factor = number | "(" sum ")"
std::optional<long> evaluate(const Unit& unit, Range range) {
  constexpr long kLimit = 1 << 15;
  long sum = 0;
  long product = 1;
  for (Index i = range.begin; i < range.end; ++i) {
    std::optional<long> factor;
    if (unit[i] == "(") factor = evaluate(unit, {i + 1, unit.after(i) - 1});
    if (unit.token(i).kind == Token::kNumber) {
      factor = std::strtol(std::string(unit[i]).c_str(), nullptr, 0);
    }
    if (!factor || std::abs(*factor) > kLimit || std::abs(product *= *factor) > kLimit) break;
    i = unit.after(i);
    if (i == range.end) return sum + product;
    if (unit[i] == "*") continue;
    if (unit[i] != "+" && unit[i] != "-") break;
    sum += product;
    product = unit[i] == "+" ? 1 : -1;
  }
  return std::nullopt;
}

class Layout {
 public:
  explicit Layout(Unit& unit) : unit_(unit) {}

  // Returns the parity of the record's end.
  Parity lay_out(Record& record, bool is_floating, const Parity& start) {
    if (record.mode == Mode::kAuto || !done_.insert(&record).second) return kEven;
    for (const Member& member : record.members) check(record, member);
    const Range statement = unit_.statement(record.keyword);
    std::string before = "#pragma pack(push, " + std::string(is_floating ? "1)" : "2)");
    std::string after = "#pragma pack(pop)";
    if (record.mode == Mode::kShared8) {
      before =
          "#pragma pack(push, 8)\n#pragma GCC diagnostic push\n"
          "#pragma GCC diagnostic warning \"-Wpadded\"";
      after += "\n#pragma GCC diagnostic pop";
    } else if (!is_floating) {
      unit_.insert_after(record.keyword, "__attribute__((__aligned__(2)))");
    }
    unit_.insert_before(statement.begin, unit_.as_lines(before, statement.begin));
    unit_.insert_after(statement.end - 1, unit_.as_lines(after, statement.end - 1));
    if (!is_shared2(record.mode)) return kEven;

    Parity parity = record.has_base ? std::nullopt : start;
    for (std::size_t i = 0; i < record.members.size();) {
      if (record.is_union) parity = start;
      if (record.members[i].width.empty()) {
        parity = place(record, is_floating, record.members[i++], parity);
      } else {
        i = place_word(record, is_floating, i, parity);
        parity = kEven;
      }
    }
    return record.is_union ? std::nullopt : parity;
  }

 private:
  [[nodiscard]] std::string name_of(const Member& member) const {
    return member.name == 0 ? "an unnamed member" : '\'' + std::string(unit_[member.name]) + '\'';
  }

  void refuse(const Member& member, const std::string& reason) {
    unit_.error(member.declarator.begin,
                "cannot reproduce the layout of " + name_of(member) + ": " + reason);
  }

  void check(const Record& record, const Member& member) {
    const Record* inner = member.type.record;
    if (inner != nullptr && !inner->body.empty() && inner->mode == Mode::kAuto &&
        !inner->is_foreign) {
      unit_.error(member.declarator.begin,
                  name_of(member) + " is an auto structure, which a shared one may not hold");
    }
    if (!member.width.empty() && record.mode == Mode::kShared8) {
      refuse(member, "it is a bit-field in a shared8 structure");
    }
    if (member.type.is_wider_here && member.width.empty()) {
      unit_.warn(member.declarator.begin,
                 name_of(member) + " is a long or a pointer in a fieldalign structure: " +
                     "it has 64 bits here, and 32 on NonStop");
    }
  }

  // The specifiers, in a form that can be repeated.
  std::string specifiers_of(const Member& member) {
    const Record* defined = member.defined;
    std::string text;
    for (Index i = member.specifiers.begin; i < member.specifiers.end; ++i) {
      if (defined != nullptr && i == defined->keyword) {
        text += std::string(unit_[i]) + ' ' + tag_of(*defined) + ' ';
        i = defined->body.end - 1;
      } else if (!is_one_of(unit_[i], {"mutable", "__extension__"})) {
        text += std::string(unit_[i]) + ' ';
      }
    }
    return text;
  }

  std::string tag_of(const Record& record) {
    if (!record.tag.empty()) return std::string(record.tag);
    const auto [entry, is_new] =
        tags_.try_emplace(&record, "nonstop_inner_" + std::to_string(tags_.size()));
    if (is_new) unit_.insert_before(record.body.begin, entry->second);
    return entry->second;
  }

  std::string type_of(const Member& member) {
    return '(' + specifiers_of(member) + unit_.original({member.declarator.begin, member.name}) +
           unit_.original({member.name + 1, member.declarator.end}) + ')';
  }

  // Gives a member a declaration of its own, with `text` ahead of it.
  void put_before(const Member& member, const std::string& text) {
    if (member.is_first()) return unit_.insert_before(member.specifiers.begin, text);
    unit_.replace(member.declarator.begin - 1, "; " + text + ' ' + specifiers_of(member));
  }

  [[nodiscard]] std::string assertion(const Member& member, const std::string& condition,
                                      const std::string& reason) const {
    return (unit_.is_cxx() ? "static_assert(" : "_Static_assert(") + condition + ", " +
           quote("cannot reproduce the layout of " + name_of(member) + ": " + reason) + ");";
  }

  void require(const Member& member, const std::string& condition, const std::string& reason) {
    const Index end = unit_.statement(member.end).end - 1;
    unit_.insert_after(end, assertion(member, condition, reason));
  }

  std::string padding(const Member& member, const Parity& parity) {
    if (!parity) refuse(member, "its offset depends on a base class or an anonymous union");
    if (!parity || parity == kEven) return "";
    return "__extension__ unsigned char : 8 * ((" + *parity + ") % 2);";
  }

  Parity place(const Record& record, bool is_floating, const Member& member, const Parity& parity) {
    const auto after = [&](const Parity& start) -> Parity {
      if (!start || member.name == 0) return std::nullopt;
      return *start + " + sizeof" + type_of(member);
    };
    if (floats(record, member)) {
      Parity end = lay_out(*member.defined, true, parity);
      if (member.name == 0) return end;
      if (!is_all_chars(*member.defined) && (member.type.dimensions > 0 || !member.is_first())) {
        const std::string one = "sizeof(" + specifiers_of(member) + ')';
        require(member,
                one + " % 2 == 0" +
                    (member.is_first() ? " || sizeof" + type_of(member) + " == " + one : ""),
                "its occurrences would differ in their padding");
      }
      return after(parity);
    }
    if (member.type.kind == Type::kByte) return after(parity);
    if (is_floating) {
      if (const std::string pad = padding(member, parity); !pad.empty()) put_before(member, pad);
    }
    if (member.type.kind == Type::kUnknown) {
      // An enumeration, or a type of C++'s. Where it is one byte, pack(2) places it rightly.
      const std::string is_wide = "__alignof__" + type_of(member) + " > 1";
      if (is_floating || &member == record.members.data()) {
        if (record.tag.empty()) require(member, is_wide, "give it the type char");
        return kEven;
      }
      const Parity if_byte = after(parity);
      return if_byte ? Parity('(' + is_wide + " ? 0 : " + *if_byte + ')') : std::nullopt;
    }
    const Record* inner = member.type.record;
    if (inner == nullptr || is_shared2(inner->mode) || member.name == 0) return kEven;
    // A structure that was laid out by other rules may be all chars.
    if (!is_floating)
      unit_.insert_before(member.declarator.end, " __attribute__((__aligned__(2)))");
    return after(kEven);
  }

  // Places the bit-fields that share a word with member `first`, and returns the next member.
  std::size_t place_word(Record& record, bool is_floating, std::size_t first,
                         const Parity& parity) {
    std::vector<Member>& members = record.members;
    std::string fields;
    long used = 0;
    std::size_t next = first;
    ++words_;
    while (next < members.size() && !members[next].width.empty()) {
      Member& member = members[next];
      const long width = evaluate(unit_, member.width).value_or(-1);
      if (width < 0 || width > kWordBits) {
        refuse(member,
               width < 0 ? "write its width as a number" : "it is wider than a 16-bit word");
        return next + 1;
      }
      if (used + width > kWordBits) break;
      used += width;
      member.word = words_;
      ++next;
      if (width > 0) {
        fields.insert(
            0, specifiers_of(member) + unit_.original({member.declarator.begin, member.end}) + ';');
      }
      if (width == 0 || record.is_union) break;
    }
    if (used > 0 && used < kWordBits) {
      fields.insert(0, "unsigned : " + std::to_string(kWordBits - used) + ';');
    }
    if (record.is_union) {
      fields = "__extension__ struct { " + fields + " };";
    } else {
      fields.insert(
          0, is_floating ? padding(members[first], parity) : "__extension__ unsigned short : 0;");
    }

    // The old declarations go, and the word takes the place of the last terminator.
    const Member& last = members[next - 1];
    const bool continues = unit_[last.end] == ",";
    const Member& head = members[first];
    if (!head.is_first()) {
      const bool follows_word = first > 0 && !members[first - 1].width.empty();
      if (!follows_word) unit_.replace(head.declarator.begin - 1, ";");
    }
    for (std::size_t i = first; i < next; ++i) {
      unit_.erase(
          {members[i].is_first() ? members[i].specifiers.begin : members[i].declarator.begin,
           members[i].end + 1});
    }
    unit_.insert_before(last.end, fields);
    if (continues && next < members.size() && members[next].width.empty()) {
      unit_.replace(last.end, specifiers_of(last));
    }
    return next;
  }

  Unit& unit_;
  std::set<const Record*> done_;
  std::map<const Record*, std::string> tags_;
  int words_ = 0;
};

}  // namespace

void lay_out(Unit& unit, Declarations& declarations) {
  Layout layout(unit);
  // A floating structure comes after its parent, which has laid it out by then.
  for (Record& record : declarations.records) layout.lay_out(record, false, kEven);
}

}  // namespace cc
