#include "porting/cc/declarations.h"

#include <map>
#include <optional>
#include <string>
#include <utility>

namespace cc {

namespace {

constexpr int kMaxNesting = 1000;

bool is_record_keyword(std::string_view word) {
  return is_one_of(word, {"struct", "union", "class"});
}

bool is_qualifier(std::string_view word) {
  return is_one_of(word, {"const", "volatile", "__extension__", "__restrict", "__restrict__",
                          "restrict", "mutable", "typename", "inline", "constexpr", "explicit",
                          "register", "extern", "_Atomic"});
}

bool is_attribute(std::string_view word) {
  return is_one_of(word, {"__attribute__", "__attribute", "_Alignas", "alignas", "__asm__", "asm"});
}

struct Specifiers {
  Type type;
  Range range;
  Record* defined = nullptr;
  bool is_typedef = false;
  bool takes_no_room = false;
  bool is_virtual = false;
};

struct Declarator : Member {
  bool is_function = false;
};

struct Scope {
  std::map<std::string_view, Type> typedefs;
  std::map<std::string_view, Record*> tags;
  std::map<std::string_view, Mode> modes;  // By tag.
};

class Reader {
 public:
  explicit Reader(Unit& unit) : unit_(unit) {}

  Declarations read() {
    scopes_.emplace_back();
    scan({0, unit_.size()});
    return std::move(result_);
  }

 private:
  template <class Value>
  std::optional<Value> find(std::map<std::string_view, Value> Scope::* table,
                            std::string_view name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      const auto found = ((*scope).*table).find(name);
      if (found != ((*scope).*table).end()) return found->second;
    }
    return std::nullopt;
  }

  std::optional<Type> find_type(std::string_view name) {
    if (const auto type = find(&Scope::typedefs, name)) return type;
    const auto record = unit_.is_cxx() ? find(&Scope::tags, name) : std::nullopt;
    return record ? std::optional(Type{Type::kRecord, *record}) : std::nullopt;
  }

  // Goes through any tokens, in search of declarations.
  void scan(Range range) {
    for (Index i = range.begin; i < range.end;) {
      const std::string_view text = unit_[i];
      if (unit_.is_pragma(i)) {
        pragma(i++);
      } else if (text == "{" && !is_namespace(i)) {
        i = block(i);
      } else if (text == "using" && unit_[i + 2] == "=") {
        i = alias(i);
      } else if (text == "typedef" || text == "enum" || is_record_keyword(text) ||
                 (unit_.is_word(i) && !unit_.is_in_system_header(i) && find_type(text))) {
        i = declaration(i);
      } else {
        ++i;
      }
    }
  }

  // The names of a namespace are taken for those of the file.
  [[nodiscard]] bool is_namespace(Index brace) const {
    return unit_[brace - 2] == "extern" || unit_[brace - 1] == "namespace" ||
           unit_[brace - 2] == "namespace";
  }

  Index block(Index brace) {
    if (scopes_.size() < kMaxNesting) {
      scopes_.emplace_back();
      scan({brace + 1, unit_.after(brace) - 1});
      scopes_.pop_back();
    }
    return unit_.after(brace);
  }

  // #pragma fieldalign MODE [TAG...], #pragma push fieldalign, or #pragma pop fieldalign
  void pragma(Index index) {
    std::vector<Token> parts = parts_of(unit_.token(index));
    std::erase_if(parts, [](const Token& part) { return part.kind == Token::kMark; });
    const auto word = [&](Index i) { return i < parts.size() ? lower_case(parts[i].text) : ""; };
    if (word(1) == "pack") is_packed_ = !is_one_of(word(2), {"", "pop"});
    if (word(1) == "fieldalign") {
      static const std::map<std::string, Mode> kModes = {{"auto", Mode::kAuto},
                                                         {"platform", Mode::kAuto},
                                                         {"shared2", Mode::kShared2},
                                                         {"cshared2", Mode::kCshared2},
                                                         {"shared8", Mode::kShared8}};
      const auto mode = kModes.find(word(2));
      if (mode == kModes.end()) {
        return unit_.error(index, "fieldalign takes auto, platform, shared2, cshared2 or shared8");
      }
      if (parts.size() == 3) default_mode_ = mode->second;
      for (const Token& tag : std::span(parts).subspan(3)) set_mode(index, tag.text, mode->second);
    } else if (word(2) != "fieldalign") {
      return;
    } else if (word(1) == "push") {
      saved_modes_.push_back(default_mode_);
    } else if (word(1) == "pop" && !saved_modes_.empty()) {
      default_mode_ = saved_modes_.back();
      saved_modes_.pop_back();
    } else {
      unit_.error(index, word(1) == "pop" ? "pop fieldalign has no push"
                                          : "fieldalign must be first in its pragma");
    }
    unit_.replace(index, "");
  }

  void set_mode(Index pragma, std::string_view tag, Mode mode) {
    const auto earlier = scopes_.back().tags.find(tag);
    if (earlier != scopes_.back().tags.end() && !earlier->second->body.empty() &&
        earlier->second->mode != mode) {
      unit_.warn(pragma, "fieldalign comes after the definition of '" + std::string(tag) +
                             "', and has no effect");
    }
    scopes_.back().modes[tag] = mode;
  }

  // using NAME = TYPE;
  Index alias(Index keyword) {
    const Specifiers specifiers = read_specifiers(keyword + 3, nullptr);
    scopes_.back().typedefs[unit_[keyword + 1]] =
        read_declarator(specifiers, specifiers.range.end).type;
    return specifiers.range.end;
  }

  // Returns the end of the specifiers, since the declarators may hold declarations of their own.
  Index declaration(Index begin) {
    const Specifiers specifiers = read_specifiers(begin, nullptr);
    const Index next = specifiers.range.end;
    if (specifiers.is_typedef || specifiers.type.record != nullptr) read_declarators(specifiers);
    // (TYPE){...} and (TYPE[]){...}
    Type type = specifiers.type;
    Index close = next;
    for (; unit_[close] == "["; close = unit_.after(close)) ++type.dimensions;
    Index open = begin - 1;
    while (is_qualifier(unit_[open])) --open;
    if (unit_[open] == "(" && unit_[close] == ")" && unit_[close + 1] == "{" &&
        (!unit_.is_word(open - 1) || precedes_expression(unit_[open - 1]))) {
      result_.initializers.push_back({type, close + 1});
    }
    return std::max(next, begin + 1);
  }

  Specifiers read_specifiers(Index begin, const Record* parent) {
    Specifiers result;
    bool has_type = false;
    int longs = 0;
    Index i = begin;
    while (unit_.is_word(i) || unit_[i] == "::") {
      const std::string_view word = unit_[i];
      if (is_attribute(word)) {
        i = unit_.after(i + 1) - 1;
      } else if (is_one_of(word, {"typedef", "static", "friend", "virtual"})) {
        result.is_typedef |= word == "typedef";
        result.is_virtual |= word == "virtual";
        result.takes_no_room = true;
      } else if (is_one_of(word, {"char", "_Bool", "bool", "char8_t"}) &&
                 (word == "char" || !has_type)) {
        result.type.kind = Type::kByte;
        has_type = true;
      } else if (is_one_of(word, {"short", "int", "long", "float", "double", "signed", "unsigned",
                                  "__signed__", "void"})) {
        longs += word == "long" ? 1 : word == "double" ? 2 : 0;
        if (result.type.kind != Type::kByte) result.type = {Type::kWide, nullptr, 0, longs == 1};
        has_type = true;
      } else if (!is_qualifier(word) && word != "::") {
        if (has_type || word == "operator") break;
        i = read_named_type(i, parent, result) - 1;
        has_type = unit_[i + 1] != "::";
      }
      ++i;
    }
    result.range = {begin, i};
    return result;
  }

  Index read_named_type(Index i, const Record* parent, Specifiers& result) {
    const std::string_view word = unit_[i];
    result.type = {};
    if (word == "struct" || word == "union" || (word == "class" && unit_.is_cxx())) {
      return read_record(i, parent, result);
    }
    if (word == "enum") {
      i += unit_.is_cxx() && is_record_keyword(unit_[i + 1]) ? 2 : 1;
      i = skip_attributes(i);
      if (unit_.is_word(i)) ++i;
      Index brace = i;
      if (unit_[i] == ":") {
        for (++brace; unit_.is_word(brace) || unit_[brace] == "::";) ++brace;
      }
      return unit_[brace] == "{" ? unit_.after(brace) : i;
    }
    if (is_one_of(word, {"typeof", "__typeof__", "__typeof", "decltype"}))
      return unit_.after(i + 1);
    if (unit_.is_cxx() && unit_[i + 1] == "<") return skip_template_arguments(i + 1);
    result.type = find_type(word).value_or(Type());
    if (word.ends_with("64_t")) result.type.is_wider_here = false;
    return i + 1;
  }

  [[nodiscard]] Index skip_attributes(Index i) const {
    while (is_attribute(unit_[i]) || (unit_[i] == "[" && unit_[i + 1] == "[")) {
      i = unit_.after(unit_[i] == "[" ? i : i + 1);
    }
    return i;
  }

  [[nodiscard]] Index skip_template_arguments(Index i) const {
    int depth = 0;
    do {
      depth += unit_[i] == "<" ? 1 : unit_[i] == ">" ? -1 : unit_[i] == ">>" ? -2 : 0;
      i = unit_.after(i);
    } while (depth > 0 && !is_one_of(unit_[i], {";", "{", "}", ")", ""}));
    return i;
  }

  // struct [TAG] [: BASES] [{ MEMBERS }]
  Index read_record(Index keyword, const Record* parent, Specifiers& result) {
    Index i = skip_attributes(keyword + 1);
    std::string_view tag;
    while (unit_.is_word(i) && unit_[i + 1] == "::") i += 2;
    if (unit_.is_word(i)) tag = unit_[i++];
    if (unit_.is_cxx() && unit_[i] == "final") ++i;
    const bool has_base = unit_.is_cxx() && unit_[i] == ":";
    while (has_base && !is_one_of(unit_[i], {"{", ";", ""})) i = unit_.after(i);
    const bool is_definition = unit_[i] == "{" && scopes_.size() < kMaxNesting;

    Record* record = tag.empty() ? nullptr : find(&Scope::tags, tag).value_or(nullptr);
    if (record == nullptr || (is_definition && !record->body.empty())) {
      record = &result_.records.emplace_back();
      record->tag = tag;
      if (!tag.empty()) scopes_.back().tags[tag] = record;
    }
    result.type = {Type::kRecord, record};
    if (!is_definition) return i;

    result.defined = record;
    record->keyword = keyword;
    record->body = {i, unit_.after(i)};
    record->is_union = unit_[keyword] == "union";
    record->has_base = has_base;
    // The default is for the program's own structures: the C library's must stay as they are.
    const bool is_system = unit_.is_in_system_header(keyword);
    const Mode inherited = parent != nullptr ? parent->mode
                           : is_system       ? Mode::kAuto
                                             : default_mode_;
    record->mode = find(&Scope::modes, tag).value_or(inherited);
    record->is_foreign = record->mode == Mode::kAuto && (is_system || is_packed_);

    scopes_.emplace_back();
    if (is_system && record->mode == Mode::kAuto) {
      scan({i + 1, record->body.end - 1});
    } else {
      read_members(*record);
    }
    // In C a tag within a structure belongs to the scope outside it.
    auto inner_tags = std::move(scopes_.back().tags);
    scopes_.pop_back();
    if (!unit_.is_cxx() || !is_system) scopes_.back().tags.merge(inner_tags);
    return record->body.end;
  }

  void read_members(Record& record) {
    const Index close = record.body.end - 1;
    for (Index i = record.body.begin + 1; i < close;) {
      if (unit_.is_pragma(i)) {
        pragma(i++);
      } else if (is_one_of(unit_[i], {"public", "protected", "private"}) && unit_[i + 1] == ":") {
        i += 2;
      } else if (is_one_of(unit_[i], {";", "_Static_assert"}) ||
                 (unit_.is_cxx() && is_one_of(unit_[i], {"using", "template", "static_assert"}))) {
        i = skip_member({i, close});
      } else {
        i = read_member(record, {skip_attributes(i), close});
      }
    }
  }

  Index read_member(Record& record, Range rest) {
    const Specifiers specifiers = read_specifiers(rest.begin, &record);
    record.has_base |= specifiers.is_virtual;
    const std::vector<Declarator> declarators = read_declarators(specifiers);
    for (const Declarator& each : declarators) {
      const bool is_anonymous = each.defined != nullptr && each.defined->tag.empty();
      if (!specifiers.takes_no_room && !each.is_function &&
          (each.name != 0 || !each.width.empty() || is_anonymous)) {
        record.members.push_back(each);
      }
    }
    return skip_member({specifiers.range.end, rest.end});
  }

  // To the end of a member's declaration, or of a function's body.
  Index skip_member(Range rest) {
    Index i = rest.begin;
    while (i < rest.end && unit_[i] != ";" &&
           (unit_[i] != "{" || is_one_of(unit_[unit_.after(i)], {",", "{", ";"}))) {
      i = unit_.after(i);
    }
    const Index end = std::min(unit_.after(i), rest.end);
    scan({rest.begin, end});
    return std::max(end, rest.begin + 1);
  }

  std::vector<Declarator> read_declarators(const Specifiers& specifiers) {
    std::vector<Declarator> declarators;
    for (Index i = specifiers.range.end;;) {
      const Declarator& each = declarators.emplace_back(read_declarator(specifiers, i));
      if (specifiers.is_typedef && each.name != 0)
        scopes_.back().typedefs[unit_[each.name]] = each.type;
      const Index brace = each.declarator.end + (unit_[each.declarator.end] == "=" ? 1 : 0);
      if (unit_[brace] == "{" && !each.is_function && unit_[specifiers.range.begin - 1] != "->") {
        result_.initializers.push_back({each.type, brace});
      }
      if (unit_[each.end] != "," || each.is_function) return declarators;
      i = each.end + 1;
    }
  }

  Declarator read_declarator(const Specifiers& specifiers, Index begin) {
    Declarator result;
    result.type = specifiers.type;
    result.specifiers = specifiers.range;
    result.defined = specifiers.defined;
    const auto is_pointer = [&](Index i) { return unit_[i] == "*" || unit_[i] == "&"; };
    int depth = 0;
    Index i = begin;
    for (; depth > 0 ? i < unit_.size()
                     : !is_one_of(unit_[i], {",", ";", "=", ":", "{", "}", ")", ""});
         ++i) {
      if (is_attribute(unit_[i])) {
        i = unit_.after(i + 1) - 1;
      } else if (is_pointer(i)) {
        result.type = {Type::kWide, nullptr, 0, true};
      } else if (unit_[i] == "[") {
        ++result.type.dimensions;
        i = unit_.after(i) - 1;
      } else if (unit_[i] == "(" && result.name == 0 && (is_pointer(i + 1) || !unit_.is_cxx())) {
        ++depth;
      } else if (unit_[i] == "(") {
        result.is_function |= result.name == 0 || result.name == i - 1;
        i = unit_.after(i) - 1;
      } else if (unit_[i] == ")") {
        --depth;
      } else if (unit_.is_word(i) && !is_qualifier(unit_[i]) && result.name == 0) {
        result.name = i;
        result.is_function = unit_.is_cxx() && unit_[i] == "operator";
      }
    }
    result.declarator = {begin, i};
    while (!result.is_function && !is_one_of(unit_[i], {",", ";", "}", ")", ""}))
      i = unit_.after(i);
    if (unit_[result.declarator.end] == ":") result.width = {result.declarator.end + 1, i};
    result.end = i;
    return result;
  }

  Unit& unit_;
  Declarations result_;
  std::vector<Scope> scopes_;
  Mode default_mode_ = Mode::kAuto;
  std::vector<Mode> saved_modes_;
  bool is_packed_ = false;
};

}  // namespace

Declarations read_declarations(Unit& unit) { return Reader(unit).read(); }

}  // namespace cc
