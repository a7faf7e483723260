// The commands that tell an operator of files and locks.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <iostream>

#include "porting/commands/table.h"
#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/fup/commands.h"
#include "porting/enscribe/protocol/codec.h"

namespace enscribe::fup {

namespace {

using std::to_string;

// In local time.
std::string time_text(std::int64_t julian) {
  if (julian == 0) return "never";
  const std::time_t seconds = (julian - julian_time(0)) / 1'000'000;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F %T", localtime_r(&seconds, &parts));
  return text.data();
}

std::vector<std::string> summary(const Description& file) {
  const Attributes& attributes = file.attributes;
  const bool is_structured = attributes.structure != Structure::kUnstructured;
  return {file.name,
          to_string(static_cast<std::uint16_t>(attributes.code)) +
              (attributes.has(kAudited) ? "A" : ""),
          to_string(file.eof),
          time_text(file.modified),
          file.is_linux_file ? "" : to_string(geteuid()),
          file.is_linux_file ? "" : "OOOO",
          file.is_linux_file ? "Linux" : type_text(attributes.structure),
          is_structured ? to_string(attributes.record_length) : "",
          is_structured ? to_string(attributes.block_length) : "",
          file.is_open ? "yes" : ""};
}

void print_detail(const Description& file) {
  std::cout << file.name << (file.is_linux_file ? ", a Linux file" : "")
            << (file.is_open ? ", open" : "") << "\n  EOF " << file.eof;
  if (!file.is_linux_file) {
    std::cout << " of " << file.attributes.capacity() << " bytes";
    for (const std::string& text : Parameters{file.attributes}.texts()) std::cout << "\n  " << text;
    std::cout << "\n  Created " << time_text(file.created) << "\n  Opened "
              << time_text(file.opened);
  }
  std::cout << "\n  Modified " << time_text(file.modified) << '\n';
}

std::string place_of(const LockInfo& lock, Structure structure) {
  if (lock.is_file_lock) return "whole file";
  if (structure == Structure::kKeySequenced) return commands::quote(lock.key);
  const auto number = static_cast<std::uint64_t>(key_number(lock.key));
  return (structure == Structure::kRelative ? "slot " : "address ") + to_string(number);
}

}  // namespace

void info(Command& command) {
  Command everything({{commands::Token::kWord, "*"}});
  const std::vector<std::string> files =
      take_files(command.at_end() || command.next_is(",") ? everything : command);
  const bool has_detail = command.accept(",");
  if (has_detail) command.expect("DETAIL");
  command.expect_end();
  commands::Table table = {
      {"FILE", "CODE", "EOF", "MODIFIED", "OWNER", "RWEP", "TYPE", "REC", "BLOCK", "OPEN"}};
  for (const std::string& name : files) {
    const Description file = describe(name);
    has_detail ? print_detail(file) : table.push_back(summary(file));
  }
  if (files.empty()) std::cout << "No file matches\n";
  if (table.size() > 1) commands::print_table(std::cout, table);
}

void show_locks(Command& command) {
  const std::vector<std::string> files =
      command.at_end() ? std::vector<std::string>{""} : take_files(command);
  command.expect_end();
  commands::Table table = {{"FILE", "KEY", "STATE", "TRANSACTION", "PID", "PROCESS"}};
  Description file;
  for (const std::string& name : files) {
    std::vector<LockInfo> locks;
    check(list_locks(name, locks), "list the locks of", name.empty() ? "the files" : name);
    for (const LockInfo& lock : locks) {
      if (file.name != lock.file) file = describe(lock.file);
      const char* wait = lock.is_read ? "waits to read" : "waits to lock";
      table.push_back({lock.file, place_of(lock, file.attributes.structure),
                       lock.is_waiting ? wait : "holds",
                       lock.transaction != 0 ? to_string(lock.transaction) : "",
                       to_string(lock.pid), lock.process_name});
    }
  }
  if (table.size() > 1) return commands::print_table(std::cout, table);
  std::cout << "No locks\n";
}

}  // namespace enscribe::fup
