// The names of disk files, as programs give them and as the disk process keeps them.

#ifndef PORTING_ENSCRIBE_CLIENT_NAMES_H_
#define PORTING_ENSCRIBE_CLIENT_NAMES_H_

#include <optional>
#include <string>
#include <string_view>

#include "porting/enscribe/protocol/attributes.h"

namespace enscribe {

// The name itself, or what its DEFINE stands for.
Error undefined(std::string_view name, std::string& text);

// $VOLUME.SUBVOL.FILE or $VOLUME.#NUMBER. Error 13 for any other kind of name.
Error full_name(std::string_view name, std::string& full);

// The path of the Linux file that has a full name, if there is one. It hides an Enscribe file.
std::optional<std::string> linux_file(const std::string& full);

std::string with_node(std::string_view full);

// `*` stands for any characters, and `?` for one.
bool matches(const std::string& pattern, const std::string& part);

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CLIENT_NAMES_H_
