// The reader of command files. FUP's and PATHCOM's own tests cover the interpreter.

#include <boost/test/unit_test.hpp>
#include <sstream>
#include <string>

#include "porting/commands/reader.h"
#include "porting/commands/table.h"

namespace {

using commands::Comments;

// Each command as "LINE:token|token;", with strings in braces, and then any error.
std::string scanned(const std::string& text, Comments comments = Comments::kFup) {
  std::istringstream input(text);
  commands::Reader reader(input, comments);
  std::string result;
  try {
    while (const auto command = reader.next()) {
      result += std::to_string(command->line()) + ':';
      for (int i = 0; const commands::Token* token = command->peek(i); ++i) {
        result += token->kind == commands::Token::kString ? '{' + token->text + '}' : token->text;
        result += command->peek(i + 1) != nullptr ? '|' : ';';
      }
    }
  } catch (const commands::Error& error) {
    result += std::to_string(reader.line()) + ' ' + error.what();
  }
  return result;
}

}  // namespace

BOOST_AUTO_TEST_CASE(lines_end_in_any_way) {
  for (const char* text :
       {"a\n\nb c\n", "a\r\n\r\nb c\r\n\x1A", "a\r\rb\tc", "\xEF\xBB\xBF a\n \nb c"}) {
    BOOST_TEST(scanned(text) == "1:a;3:b|c;");
  }
}

BOOST_AUTO_TEST_CASE(commands_share_a_line_or_span_several) {
  BOOST_TEST(scanned("a;;b (1,2)!;\nc& -- more\n\n< still more\n d, &\ne") ==
             "1:a;1:b|(|1|,|2|)|!;2:c|d|,|e;");
  BOOST_TEST(scanned("a\nb &\n") == "1:a;2 the last line ends in &, but nothing follows");
}

BOOST_AUTO_TEST_CASE(a_string_keeps_what_it_holds) {
  BOOST_TEST(scanned(R"(a "x;--<""y" "" "&")") == R"(1:a|{x;--<"y}|{}|{&};)");
  BOOST_TEST(scanned("a \"one & \r\n two\" b\nc") == "1:a|{one  two}|b;3:c;");
  BOOST_TEST(scanned("a\nb; c \"open\nd") == "1:a;2 a string has no closing quote");
}

BOOST_AUTO_TEST_CASE(each_program_has_its_comments) {
  BOOST_TEST(scanned("a--x\nb ./c--d [e] <f") == "1:a;2:b|./c--d|[e];");
  BOOST_TEST(scanned("[ it's \"open\na[x;]b --c & [y]\nd", Comments::kPathcom) == "2:a|b|--c|d;");
}

BOOST_AUTO_TEST_CASE(what_is_not_a_command_file_is_refused) {
  BOOST_TEST(scanned(std::string("\xFF\xFEx\0\n\0", 6)).starts_with("1 this is not plain text"));
  BOOST_TEST(scanned(std::string(100000, 'x')) == "1 the line is longer than 65,536 bytes");
}

BOOST_AUTO_TEST_CASE(numbers_are_whole_and_in_range) {
  std::istringstream input("12 %17 %hff 1x");
  commands::Command command = *commands::Reader(input, Comments::kFup).next();
  BOOST_CHECK_THROW(command.number("a count", 0, 11), commands::Error);
  BOOST_TEST(command.number("a count", 0, 12) == 12);
  BOOST_TEST(command.number("a count", 0, 255) == 15);
  BOOST_TEST(command.number("a count", 0, 255) == 255);
  BOOST_CHECK_EXCEPTION(command.number("a count", 0, 9), commands::Error, [](const auto& error) {
    return error.what() == std::string("expected a count from 0 to 9, not '1x'");
  });
}

BOOST_AUTO_TEST_CASE(a_table_has_numbers_to_the_right) {
  std::ostringstream out;
  commands::print_table(out, {{"NAME", "LINKS", "STATE"}, {"ORDERS", "12", "RUNNING"}, {"A", "3"}});
  BOOST_TEST(out.str() == "NAME    LINKS  STATE\nORDERS     12  RUNNING\nA           3\n");
}
