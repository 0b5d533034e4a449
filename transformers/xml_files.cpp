#include "transformers/xml_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "engine/support/file.hpp"
#include "parsers/xml/source.hpp"

namespace levity::transformers {
namespace {

namespace fs = std::filesystem;

std::string read_inside(const fs::path& root, const std::string& path) {
  try {
    const fs::path inside = fs::canonical(root.empty() ? "." : root);
    const fs::path file = fs::weakly_canonical(inside / path);
    if (*file.lexically_relative(inside).begin() == "..") {
      throw Fault("it is outside the configuration", "put a copy in the configuration");
    }
    return *xml::read_source(share(read_file(file)), {}).text;
  } catch (const std::system_error& error) {
    throw Fault(fmt::format("cannot read {}: {}", path, error.code().message()));
  } catch (Fault& fault) {
    fault.locate(path);
    throw;
  }
}

}  // namespace

void load_xml_file(const Options& options, FunctionRef<void(const std::string& path, xml::ReadFile read)> compile) {
  try {
    compile(fs::path(options.get<LoadedFile>("file").name).lexically_normal(),
            [&](const std::string& path) { return read_inside(options.root, path); });
  } catch (const Fault& fault) {
    throw OptionFault("file", fault.cause(), fault.detail());
  }
}

}  // namespace levity::transformers
