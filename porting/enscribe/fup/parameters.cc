#include "porting/enscribe/fup/parameters.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "porting/guardian/protocol/ascii.h"

namespace enscribe::fup {

namespace {

using std::to_string;

constexpr std::string_view kTypes = "UREK";
constexpr int kLongestRecord = 27648;
constexpr int kLongestKey = 2048;
constexpr int kMostPages = 536870912;

struct Number {
  const char* name;
  std::int32_t Attributes::* member;
  int least;
  int most;
};

constexpr std::array kNumbers = {
    Number{"REC", &Attributes::record_length, 1, kLongestRecord},
    Number{"BLOCK", &Attributes::block_length, 1, 32768},
    Number{"KEYLEN", &Attributes::key_length, 1, kLongestKey},
    Number{"KEYOFF", &Attributes::key_offset, 0, kLongestRecord - 1},
    Number{"LOCKLENGTH", &Attributes::lock_key_length, 0, kLongestKey},
    Number{"MAXEXTENTS", &Attributes::max_extents, 1, 978},
};

// NO before its name turns it off.
struct Switch {
  const char* name;
  unsigned bits;
};

constexpr std::array kSwitches = {
    Switch{"AUDIT", kAudited},
    Switch{"AUDITCOMPRESS", kAuditCompression},
    Switch{"BUFFERED", kBuffered},
    Switch{"DCOMPRESS", kDataCompression},
    Switch{"ICOMPRESS", kIndexCompression},
    Switch{"ODDUNSTR", kOddUnstructured},
    Switch{"REFRESH", kRefreshEof},
    Switch{"SERIALWRITES", kSerialWrites},
    Switch{"VERIFIEDWRITES", kVerifiedWrites},
};

void turn(std::uint16_t& flags, unsigned bits, bool is_on) {
  flags = is_on ? flags | bits : flags & ~bits;
}

bool accept_switch(Command& command, Parameters& parameters, bool is_on) {
  if (command.accept("ALTCREATE")) {
    parameters.creates_key_files = is_on;
    return true;
  }
  unsigned bits = command.accept("COMPRESS") ? kDataCompression | kIndexCompression : 0;
  for (const Switch& each : kSwitches) {
    if (bits == 0 && command.accept(each.name)) bits = each.bits;
  }
  turn(parameters.attributes.options, bits, is_on);
  return bits != 0;
}

const Number* accept_number_name(Command& command) {
  for (const Number& each : kNumbers) {
    if (command.accept(each.name)) return &each;
  }
  return nullptr;
}

bool next_is_string(const Command& command) {
  return !command.at_end() && command.peek()->kind == commands::Token::kString;
}

Structure take_type(Command& command) {
  for (int type = 0; type < 4; ++type) {
    if (command.accept(kTypes.substr(type, 1)) || command.accept(to_string(type))) {
      return static_cast<Structure>(type);
    }
  }
  command.fail_expecting("the type U, R, E or K");
}

std::uint16_t take_specifier(Command& command) {
  unsigned specifier = 0;
  if (next_is_string(command)) {
    if (command.peek()->text.size() > 2) command.fail_expecting("one or two characters");
    for (const unsigned char c : command.text("")) specifier = specifier << 8 | c;
  } else {
    specifier = command.number("a key specifier in quotes, or one", -32768, 65535);
  }
  if (specifier == 0) throw Failure("specifier 0 is the primary key's");
  return specifier;
}

std::string specifier_text(std::uint16_t specifier) {
  std::string text = {static_cast<char>(specifier >> 8), static_cast<char>(specifier)};
  if (text[0] == '\0') text.erase(0, 1);
  return std::all_of(text.begin(), text.end(), guardian::ascii::is_alphanumeric)
             ? '"' + text + '"'
             : to_string(specifier);
}

void take_key_parameter(Command& command, AlternateKey& key) {
  const bool is_on = !command.accept("NO");
  if (command.accept("UNIQUE")) {
    turn(key.flags, AlternateKey::kUnique, is_on);
  } else if (command.accept("UPDATE")) {
    turn(key.flags, AlternateKey::kNoUpdate, !is_on);
  } else if (command.accept("INSERTIONORDER")) {
    turn(key.flags, AlternateKey::kInsertionOrder, is_on);
  } else if (command.accept("NULL")) {
    turn(key.flags, AlternateKey::kHasNull, is_on);
    key.null_byte = is_on ? take_byte(command) : 0;
  } else if (is_on && command.accept("KEYLEN")) {
    key.length = command.number("a length", 1, kLongestKey);
  } else if (is_on && command.accept("KEYOFF")) {
    key.offset = command.number("an offset", 0, kLongestRecord - 1);
  } else if (is_on && command.accept("FILE")) {
    key.file = take_key_file_number(command);
  } else {
    command.fail_expecting("a parameter of ALTKEY");
  }
}

// What it does not say of a key that exists stays as it was.
void set_key(Command& command, std::vector<AlternateKey>& keys) {
  command.expect("(");
  const std::uint16_t specifier = take_specifier(command);
  auto key = std::ranges::find(keys, specifier, &AlternateKey::specifier);
  if (key == keys.end()) key = keys.insert(key, {.specifier = specifier});
  while (command.accept(",")) take_key_parameter(command, *key);
  command.expect(")");
  if (key->length == 0) throw Failure("ALTKEY " + specifier_text(specifier) + " needs a KEYLEN");
}

void delete_key(Command& command, std::vector<AlternateKey>& keys) {
  const std::uint16_t specifier = take_specifier(command);
  const auto key = std::ranges::find(keys, specifier, &AlternateKey::specifier);
  if (key == keys.end()) throw Failure("there is no ALTKEY " + specifier_text(specifier));
  keys.erase(key);
}

void set_key_file(Command& command, std::vector<std::string>& files) {
  command.expect("(");
  const std::size_t number = take_key_file_number(command);
  command.expect(",");
  files.resize(std::max(files.size(), number + 1));
  files[number] = take_name(command);
  command.expect(")");
}

// The later ones move down.
void delete_key_file(Command& command, Attributes& attributes) {
  const int number = take_key_file_number(command);
  if (number >= std::ssize(attributes.key_files)) {
    throw Failure("there is no ALTFILE " + to_string(number));
  }
  attributes.key_files.erase(attributes.key_files.begin() + number);
  for (AlternateKey& key : attributes.alternate_keys) {
    if (key.file == number) {
      throw Failure("ALTKEY " + specifier_text(key.specifier) +
                    " is in that file: delete it first");
    }
    if (key.file > number) --key.file;
  }
}

void set_extents(Command& command, Attributes& attributes) {
  const auto pages = [&] {
    const std::int64_t count = command.number("a number of pages", 0, kMostPages);
    if (!command.accept("PAGES")) command.accept("PAGE");
    return count;
  };
  const bool is_list = command.accept("(");
  attributes.primary_extent = pages();
  attributes.secondary_extent = is_list && command.accept(",") ? pages() : 0;
  if (is_list) command.expect(")");
}

std::string key_text(const AlternateKey& key) {
  return "ALTKEY (" + specifier_text(key.specifier) + ", FILE " + to_string(key.file) +
         ", KEYOFF " + to_string(key.offset) + ", KEYLEN " + to_string(key.length) +
         (key.is(AlternateKey::kUnique) ? ", UNIQUE" : "") +
         (key.is(AlternateKey::kHasNull) ? ", NULL " + to_string(key.null_byte) : "") +
         (key.is(AlternateKey::kNoUpdate) ? ", NO UPDATE" : "") +
         (key.is(AlternateKey::kInsertionOrder) ? ", INSERTIONORDER" : "") + ')';
}

// An error number alone would not tell which parameter is wrong.
std::string cause_of(Error error, const Attributes& given) {
  const int record_length = given.record_length != 0 ? given.record_length : 80;
  const std::string beyond = " ends beyond REC " + to_string(record_length);
  if (given.structure == Structure::kKeySequenced) {
    if (given.key_length == 0) return "TYPE K needs a KEYLEN";
    if (given.key_offset + given.key_length > record_length) return "the key" + beyond;
  }
  for (const AlternateKey& key : given.alternate_keys) {
    if (given.structure == Structure::kUnstructured) return "TYPE U can have no ALTKEY";
    if (key.offset + key.length > record_length) {
      return "ALTKEY " + specifier_text(key.specifier) + beyond;
    }
  }
  if (error == kBadCount) return "REC " + to_string(record_length) + " is too long for the BLOCK";
  return "the parameters do not fit together: " + error_text(error);
}

}  // namespace

void Parameters::set(Command& command) {
  const bool is_on = !command.accept("NO");
  if (accept_switch(command, *this, is_on)) return;
  if (!is_on) command.fail_expecting("a parameter that NO turns off");
  if (const Number* number = accept_number_name(command)) {
    attributes.*number->member = command.number(number->name, number->least, number->most);
  } else if (command.accept("TYPE")) {
    attributes.structure = take_type(command);
  } else if (command.accept("CODE")) {
    attributes.code = static_cast<std::int16_t>(command.number("CODE", 0, 65535));
  } else if (command.accept("FORMAT")) {
    attributes.format = command.number("FORMAT", 1, 2);
  } else if (command.accept("EXT")) {
    set_extents(command, attributes);
  } else if (command.accept("ALTKEY")) {
    set_key(command, attributes.alternate_keys);
  } else if (command.accept("ALTFILE")) {
    set_key_file(command, attributes.key_files);
  } else if (command.accept("LIKE")) {
    attributes = describe(take_name(command)).attributes;
  } else if (command.accept("IBLOCK") || command.accept("BUFFERSIZE")) {
    command.number("a length", 1, 32768);  // Nothing here depends on them.
  } else {
    command.fail_expecting("a parameter, such as TYPE or REC");
  }
}

void Parameters::alter(Command& command) {
  if (command.accept("DELALTKEY")) return delete_key(command, attributes.alternate_keys);
  if (command.accept("DELALTFILE")) return delete_key_file(command, attributes);
  for (const char* fixed : {"TYPE", "FORMAT", "REC", "BLOCK", "KEYLEN", "KEYOFF", "LOCKLENGTH",
                            "EXT", "LIKE", "ODDUNSTR"}) {
    if (command.next_is(fixed, command.next_is("NO") ? 1 : 0))
      throw Failure(std::string("ALTER cannot change ") + fixed);
  }
  set(command);
}

void Parameters::reset(Command& command) {
  const auto is_bare = [&] { return command.at_end() || command.next_is(","); };
  if (accept_switch(command, *this, command.next_is("ALTCREATE"))) return;
  if (const Number* number = accept_number_name(command)) {
    attributes.*number->member = 0;
  } else if (command.accept("TYPE")) {
    attributes.structure = Structure::kUnstructured;
  } else if (command.accept("CODE")) {
    attributes.code = 0;
  } else if (command.accept("FORMAT")) {
    attributes.format = 0;
  } else if (command.accept("EXT")) {
    attributes.primary_extent = attributes.secondary_extent = 0;
  } else if (command.accept("ALTKEY") || command.accept("ALTKEYS")) {
    is_bare() ? attributes.alternate_keys.clear() : delete_key(command, attributes.alternate_keys);
  } else if (command.accept("ALTFILE") || command.accept("ALTFILES")) {
    is_bare() ? attributes.key_files.clear() : delete_key_file(command, attributes);
  } else if (!command.accept("IBLOCK") && !command.accept("BUFFERSIZE")) {
    command.fail_expecting("a parameter's name");
  }
}

Attributes Parameters::checked() const {
  Attributes result = attributes;
  for (const AlternateKey& key : result.alternate_keys) {
    result.key_files.resize(std::max<std::size_t>(result.key_files.size(), key.file + 1));
  }
  const auto missing = std::ranges::find(result.key_files, std::string());
  if (missing != result.key_files.end()) {
    throw Failure("ALTFILE " + to_string(missing - result.key_files.begin()) + " is not named");
  }
  // They stay set from an earlier file.
  if (result.structure != Structure::kKeySequenced) {
    result.key_length = result.key_offset = result.lock_key_length = 0;
  }
  if (const Error error = normalise(result)) throw Failure(cause_of(error, attributes));
  return result;
}

std::vector<std::string> Parameters::texts() const {
  std::vector<std::string> texts = {"TYPE " + type_text(attributes.structure)};
  const auto add = [&](const std::string& name, int value) {
    if (value != 0) texts.push_back(name + ' ' + to_string(value));
  };
  add("CODE", static_cast<std::uint16_t>(attributes.code));
  add("FORMAT", attributes.format);
  for (const Number& each : kNumbers) add(each.name, attributes.*each.member);
  const int primary = std::max(attributes.primary_extent, 1);
  const int secondary = attributes.secondary_extent != 0 ? attributes.secondary_extent : primary;
  texts.push_back("EXT (" + to_string(primary) + ", " + to_string(secondary) + ')');
  for (const Switch& each : kSwitches) {
    if ((attributes.options & each.bits) != 0) texts.emplace_back(each.name);
  }
  for (const AlternateKey& key : attributes.alternate_keys) texts.push_back(key_text(key));
  for (std::size_t i = 0; i < attributes.key_files.size(); ++i) {
    const std::string& file = attributes.key_files[i];
    if (!file.empty()) texts.push_back("ALTFILE (" + to_string(i) + ", " + file + ')');
  }
  if (!creates_key_files) texts.emplace_back("NO ALTCREATE");
  return texts;
}

std::string type_text(Structure structure) { return {kTypes[static_cast<int>(structure)]}; }

int take_key_file_number(Command& command) { return command.number("a key file's number", 0, 99); }

char take_byte(Command& command) {
  if (next_is_string(command) && command.peek()->text.size() == 1) return command.text("")[0];
  return static_cast<char>(command.number("a character in quotes, or a byte", 0, 255));
}

}  // namespace enscribe::fup
