// The attributes of a server class, or of a whole Pathway.
//
// PATHCOM builds one from SET commands, and sends it to the monitor as text. The monitor reads that
// text, and its own PATHCTL file, with the same code.

#ifndef PORTING_PATHWAY_DEFINITION_DEFINITION_H_
#define PORTING_PATHWAY_DEFINITION_DEFINITION_H_

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "porting/pathway/definition/attributes.h"

namespace pathway {

class Definition {
 public:
  // Gives the definition of the class that LIKE names.
  using Finder = std::function<Definition(const std::string& name)>;

  static Definition of_server() { return Definition(server_attributes()); }
  static Definition of_pathway() { return Definition(pathway_attributes()); }

  // These take the rest of a command, and change nothing if they throw.
  void read(commands::Command& command, const Finder& like = nullptr);  // attribute value, ...
  void reset(commands::Command& command);                               // [attribute [key], ...]

  // Throws unless a server class can be made of it.
  void check_server() const;

  // What has been set, as `read` takes it. Empty if nothing has.
  [[nodiscard]] std::string text() const;

  // Each attribute's name and the text of a value, defaults included.
  [[nodiscard]] std::vector<std::vector<std::string>> rows() const;

  // The attribute's settings, or its default, or none.
  [[nodiscard]] std::vector<Setting> all(std::string_view name) const;
  [[nodiscard]] std::optional<int> number(std::string_view name) const;
  [[nodiscard]] std::string word(std::string_view name) const;  // Empty if there is none.

 private:
  explicit Definition(std::span<const Attribute> attributes) : attributes_(attributes) {}

  const Attribute& read_attribute(commands::Command& command) const;
  void read_one(commands::Command& command, const Finder& like);

  std::span<const Attribute> attributes_;
  std::map<std::string_view, std::vector<Setting>> settings_;
};

// The first command of a text. Throws if there is none.
commands::Command command_of(const std::string& text);

}  // namespace pathway

#endif  // PORTING_PATHWAY_DEFINITION_DEFINITION_H_
