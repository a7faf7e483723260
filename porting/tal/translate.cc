#include "porting/tal/translate.h"

#include <sstream>

#include "porting/tal/analysis/analysis.h"
#include "porting/tal/emit/emit.h"
#include "porting/tal/parse/parse.h"
#include "porting/tal/source/files.h"

namespace talc {

namespace {

std::string error_text(const Location& where, const std::string& message) {
  std::ostringstream text;
  Diagnostics(text).error(where, message);
  return text.str();
}

void note_links(const Program& program, Translation& result) {
  result.has_main = program.main != nullptr;
  for (const Routine* routine : program.declared) {
    if (routine->is_defined) {
      result.defines[routine->public_name] =
          error_text(routine->where, join(routine->name, " has a body in another unit too"));
    } else if (routine->is_used && routine->signature->language == Language::kTal) {
      result.needs[routine->public_name] = error_text(
          routine->where, join(routine->name,
                               " is EXTERNAL, but no unit gives its body; for a Guardian procedure "
                               "use ?SOURCE EXTDECS0, and for one in C, LANGUAGE C"));
    }
  }
  for (const Area* block : program.blocks) {
    if (block->name.empty()) continue;
    const std::string what = block->name.starts_with(kGlobalBlock)
                                 ? "the global data outside any BLOCK, which all units share,"
                                 : "BLOCK " + block->name;
    result.blocks[block->name] = {
        block->layout->size,
        error_text(block->variables.empty() ? block->layout->where : block->variables[0]->where,
                   join(what, " has ", block->layout->size,
                        " bytes here, but another length in an earlier unit"))};
  }
}

}  // namespace

Translation translate(const std::string& path, const Options& options, std::ostream& messages,
                      std::optional<std::string> text) {
  Files files(options);
  SourceFile& main = text ? files.add(path, std::move(*text)) : files.load(path);
  Diagnostics diagnostics(messages);
  Reader reader(main, files, options, diagnostics);
  Program program;
  program.dialect = options.dialect;
  program.file = &main;
  Translation result;
  try {
    parse(reader, program, diagnostics);
    if (!diagnostics.failed()) place_variables(program, diagnostics);
    if (!diagnostics.failed()) {
      trace_indicators(program);
      result.cpp = emit(program, options, diagnostics);
      note_links(program, result);
    }
    result.is_sound = !diagnostics.failed();
  } catch (const Abandoned&) {
    result.is_sound = false;
  }
  result.checks_only = reader.checks_only();
  for (const SourceFile& file : files.all()) result.files.push_back(file.path);
  return result;
}

}  // namespace talc
