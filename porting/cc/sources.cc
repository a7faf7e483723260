#include "porting/cc/sources.h"

#include <list>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "porting/cc/pragmas.h"
#include "porting/cc/procedure_names.h"
#include "porting/cc/tokens.h"
#include "porting/driver/subprocess.h"

namespace cc {

namespace {

namespace fs = std::filesystem;
using Sections = std::vector<std::string>;

// #include <name(section, ...)> nolist
struct IncludeLine {
  std::string name;
  Sections sections;
  bool is_quoted = false;
  bool is_standard = true;  // The compiler would read it as we do.
};

struct File;

struct Include {
  std::size_t token;
  IncludeLine line;
  Header header;
  File* file;  // Null unless the header is the program's.
};

struct File {
  std::string name;
  IncludeFolder folder;
  std::string text;
  std::vector<Token> tokens;
  std::map<std::size_t, std::string> replacements;  // For directives, by token.
  std::map<std::size_t, std::string> insertions;    // Whole lines, before a token.
  std::vector<Include> includes;
  bool needs_copy = false;
  std::string copy;
};

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

// Nothing if the file's name comes from a macro.
std::optional<IncludeLine> parse_include(std::span<const Token> operands) {
  const std::string text = join(operands);
  if (!text.starts_with('<') && !text.starts_with('"')) return std::nullopt;
  IncludeLine line = {.name = "", .sections = {}, .is_quoted = text[0] == '"'};
  const std::size_t close = text.find(line.is_quoted ? '"' : '>', 1);
  if (close == std::string::npos) return std::nullopt;
  const std::string inside = text.substr(1, close - 1);
  line.name = trimmed(inside);
  if (const std::size_t open = line.name.rfind('(');
      open != std::string::npos && line.name.ends_with(')')) {
    const std::string list = line.name.substr(open + 1, line.name.size() - open - 2);
    for (const Token& token : tokenize(list)) {
      if (token.kind == Token::kWord) {
        line.sections.push_back(lower_case(token.text));
      } else if (token.text != ",") {
        throw std::runtime_error("a section list may not hold " + std::string(token.text));
      }
    }
    if (line.sections.empty()) throw std::runtime_error("the section list is empty");
    line.name = trimmed(line.name.substr(0, open));
  }
  line.is_standard = line.name == inside && lower_case(trimmed(text.substr(close + 1))) != "nolist";
  return line;
}

std::string newlines_of(std::string_view text) {
  return std::string(std::ranges::count(text, '\n'), '\n');
}

// Undoes what editors and file transfers add.
void read_source(const fs::path& path, File& file) {
  std::string& text = file.text = driver::read_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw std::runtime_error(file.name + " is in UTF-16: save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  const std::size_t control_z = text.find('\x1A', text.find_last_not_of("\x1A\r\n") + 1);
  if (control_z != std::string::npos) {
    text.resize(control_z);
    file.needs_copy = true;
  }
}

// Empties every line outside these sections.
void keep_sections(const Sections& sections, File& file) {
  std::set<std::string> missing(sections.begin(), sections.end());
  std::string kept;
  bool is_wanted = false;
  const char* from = file.text.data();
  const auto take_up_to = [&](const char* end) {
    kept += is_wanted ? std::string(from, end) : newlines_of({from, end});
    from = end;
  };
  for (const Token& token : tokenize(file.text)) {
    if (token.kind != Token::kDirective) continue;
    const std::vector<Token> parts = parts_of(token);
    if (parts.size() < 3 || parts[0].text != "pragma" || lower_case(parts[1].text) != "section") {
      continue;
    }
    take_up_to(token.text.data());
    const std::string name = lower_case(parts[2].text);
    is_wanted = std::ranges::count(sections, name) != 0;
    missing.erase(name);
  }
  take_up_to(file.text.data() + file.text.size());
  if (!missing.empty()) throw std::runtime_error(file.name + " has no section " + *missing.begin());
  file.text = kept;
  file.needs_copy = true;
}

bool is_cextdecs(const Include& include) {
  return include.file == nullptr && is_one_of(include.header.name, {"cextdecs", "cextdecs.h"});
}

class Rewriter {
 public:
  Rewriter(const std::vector<IncludeFolder>& include_path, fs::path folder)
      : include_path_(include_path), folder_(std::move(folder)) {
    for (const IncludeFolder& each : include_path) {
      if (!each.is_the_programs && fs::exists(each.path / "cextdecs.h")) {
        procedures_.emplace(each.path / "cextdecs.h");
        break;
      }
    }
  }

  Rewritten rewrite(const fs::path& source, const std::string& name) {
    File& main = load(source, name, {fs::path(name).parent_path()}, {});
    main.needs_copy |= name != source.string();
    choose_copies();
    main.copy = source.filename();
    for (File& file : files_) {
      if (file.needs_copy && file.copy.empty()) file.copy = new_name();
    }
    for (File& file : files_) {
      if (file.needs_copy) write_copy(file);
    }
    result_.main = main.needs_copy ? folder_ / main.copy : source;
    return result_;
  }

 private:
  File& load(const fs::path& path, const std::string& name, const IncludeFolder& folder,
             const Sections& sections) {
    std::error_code unreadable;  // Reading reports it.
    const auto key = std::pair(fs::canonical(path, unreadable), sections);
    if (const auto found = loaded_.find(key); found != loaded_.end()) return *found->second;
    File fresh;
    fresh.name = name;
    fresh.folder = folder;
    read_source(path, fresh);
    if (!sections.empty()) keep_sections(sections, fresh);
    File& file = files_.emplace_back(std::move(fresh));
    loaded_[key] = &file;
    file.tokens = tokenize(file.text);
    for (const char* word : {"_alias", "_variable", "_extensible", "_Pragma", "__has_include"}) {
      result_.may_need_second_step |= file.text.find(word) != std::string::npos;
    }
    for (std::size_t i = 0; i < file.tokens.size(); ++i) {
      if (std::string lines = procedures_ ? procedures_->claim(file.tokens, i) : "";
          !lines.empty()) {
        file.insertions[i] = lines;
      }
      try {
        if (file.tokens[i].kind == Token::kDirective) read_directive(file, i);
      } catch (const std::runtime_error& error) {
        file.replacements[i] = "#error " + quote(error.what());
      }
    }
    return file;
  }

  void read_directive(File& file, std::size_t index) {
    const std::vector<Token> parts = parts_of(file.tokens[index]);
    if (parts.size() < 2) return;
    if (is_ignorable_pragma(parts)) {
      const bool asks_for_extensions = std::ranges::any_of(
          parts, [](const Token& part) { return lower_case(part.text) == "extensions"; });
      file.replacements[index] = asks_for_extensions && lower_case(parts[1].text) != "section"
                                     ? "#define _TANDEM_SOURCE 1"
                                     : "";
    } else if (parts[0].text == "pragma") {
      result_.may_need_second_step |= std::ranges::any_of(parts, [](const Token& part) {
        return is_one_of(lower_case(part.text), {"fieldalign", "function"});
      });
    } else if (parts[0].text == "include") {
      read_include(file, index, parse_include(std::span(parts).subspan(1)));
    }
  }

  void read_include(File& file, std::size_t index, const std::optional<IncludeLine>& line) {
    if (!line) {
      result_.may_need_second_step = true;  // There is no telling what that file holds.
      return;
    }
    const std::optional<Header> found = find_header(
        line->name, line->is_quoted ? std::optional(file.folder) : std::nullopt, include_path_);
    const Header header =
        found.value_or(Header{{.path = "", .is_the_programs = false}, line->name, true});
    File* included = nullptr;
    if (header.folder.is_the_programs) {
      IncludeFolder folder = header.folder;
      folder.path = header.path().parent_path();
      included = &load(header.path(), header.path(), folder, line->sections);
    }
    file.includes.push_back({index, *line, header, included});
    if (!procedures_ || !is_cextdecs(file.includes.back())) return;
    includes_cextdecs_ = true;
    procedures_->add(line->sections);
  }

  [[nodiscard]] bool needs_wrapper(const Include& include) const {
    return is_cextdecs(include) && procedures_ &&
           (!include.line.sections.empty() || procedures_->has_claims());
  }

  [[nodiscard]] bool needs_change(const Include& include) const {
    return !include.line.is_standard || include.line.name != include.header.name ||
           needs_wrapper(include) || (include.file != nullptr && include.file->needs_copy);
  }

  void choose_copies() {
    for (bool changed = true; changed;) {
      changed = false;
      const auto copy = [&](File& file) { changed |= !std::exchange(file.needs_copy, true); };
      for (File& file : files_) {
        if (!includes_cextdecs_) file.insertions.clear();
        if (!file.replacements.empty() || !file.insertions.empty()) copy(file);
        for (const Include& include : file.includes) {
          if (needs_change(include)) copy(file);
          // A copy has left its neighbours behind.
          if (file.needs_copy && !include.header.is_on_path) copy(*include.file);
        }
      }
    }
  }

  std::string new_name() { return "nonstop-" + std::to_string(++names_) + ".h"; }

  void write(const std::string& name, const std::string& original, const std::string& text) {
    driver::write_file(folder_ / name, text);
    result_.originals[folder_ / name] = original;
  }

  std::string operand_for(const Include& include) {
    if (include.file != nullptr && include.file->needs_copy) return quote(include.file->copy);
    if (needs_wrapper(include)) {
      const std::string name = new_name();
      write(name, "", procedures_->inclusion(include.line.sections));
      return quote(name);
    }
    return (include.line.is_quoted ? '"' : '<') + include.header.name +
           (include.line.is_quoted ? '"' : '>');
  }

  void write_copy(File& file) {
    for (const Include& include : file.includes) {
      if (needs_change(include))
        file.replacements[include.token] = "#include " + operand_for(include);
    }
    std::string text = file.folder.is_system ? "#pragma GCC system_header\n" : "";
    text += "#line 1 " + quote(file.name) + "\n";
    const char* from = file.text.data();
    bool has_inserted = false;
    for (std::size_t i = 0; i < file.tokens.size(); ++i) {
      const Token& token = file.tokens[i];
      text.append(from, token.text.data() - from);
      from = token.text.data() + token.text.size();
      if (file.insertions.contains(i)) {
        const std::size_t column = text.size() - text.rfind('\n') - 1;
        text += '\n' + file.insertions[i] + "#line " + std::to_string(token.line) + '\n';
        text.append(column, ' ');
        has_inserted = true;
      }
      text += file.replacements.contains(i) ? file.replacements[i] + newlines_of(token.text)
                                            : std::string(token.text);
      // The #line after an insertion may have been skipped.
      if (has_inserted && token.kind == Token::kDirective) {
        const std::vector<Token> parts = parts_of(token);
        if (!parts.empty() && is_one_of(parts[0].text, {"else", "elif", "endif"})) {
          text += "\n#line " + std::to_string(token.line + newlines_of(token.text).size() + 1);
        }
      }
    }
    write(file.copy, file.name, text.append(from, file.text.c_str() + file.text.size()) + '\n');
  }

  const std::vector<IncludeFolder>& include_path_;
  fs::path folder_;
  std::optional<ProcedureNames> procedures_;
  std::list<File> files_;
  std::map<std::pair<fs::path, Sections>, File*> loaded_;
  bool includes_cextdecs_ = false;
  int names_ = 0;
  Rewritten result_;
};

}  // namespace

Rewritten rewrite_sources(const fs::path& source, const std::string& name,
                          const std::vector<IncludeFolder>& include_path, const fs::path& folder) {
  return Rewriter(include_path, folder).rewrite(source, name);
}

}  // namespace cc
