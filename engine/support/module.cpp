#include "engine/support/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "engine/fault.hpp"

namespace levity {

const void* load_module(const std::string& name) {
  const std::string file = "levity-" + name + ".so";
  std::error_code ignored;
  const std::filesystem::path beside = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const std::filesystem::path& folder : {beside, beside.parent_path() / "lib/levity"}) {
    if (!folder.is_absolute() || !std::filesystem::exists(folder / file, ignored)) {
      continue;
    }
    void* module = dlopen((folder / file).c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module == nullptr ? nullptr : dlsym(module, "levity_module");
    if (entry == nullptr) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the error for each thread.
      throw Fault(fmt::format("cannot load {}: {}", file, dlerror()));
    }
    return reinterpret_cast<const void* (*)()>(entry)();
  }
  throw Fault(fmt::format("{} is neither beside the program nor in ../lib/levity", file),
              "install it with the program");
}

}  // namespace levity
