// The part of Reader that reads what levity.yaml lists by name, such as databases.
#include <fmt/format.h>

#include <algorithm>

#include "channels/config/reader.hpp"
#include "engine/support/restore.hpp"
#include "engine/support/text.hpp"

namespace levity::config {

std::any Reader::made_resource(const ResourceComponent& component, const Node& key, const Node& node) {
  const auto [entry, is_new] = workspace_.resources.try_emplace({component.spec.name, key.text});
  if (is_new) {
    // Which channel names it first must not change any channel's version.
    const Restore version(workspace_.version, workspace_.version);
    std::any& made = entry->second;
    read_component(component.spec, key, node, [&](const Options& own) { made = component.make(key.text, own); });
  }
  return entry->second;
}

std::any Reader::resource(const std::string& kind, const std::string& name) {
  const Node* listed = workspace_.settings.find(kind);
  if (listed == nullptr || listed->find(name) == nullptr) {
    std::vector<std::string> names;
    if (listed != nullptr) {
      std::ranges::transform(listed->keys, std::back_inserter(names), &Node::text);
    }
    throw Fault(fmt::format("levity.yaml has no such name under `{}`", kind),
                names.empty() ? "" : suggest(name, names));
  }
  const auto component = std::ranges::find(registry_.resources, kind, [](const auto& each) { return each.spec.name; });
  std::any made = made_resource(*component, *listed->find_key(name), *listed->find(name));
  if (!made.has_value()) {
    throw Fault(fmt::format("`{}` has errors in levity.yaml", name));
  }
  return made;
}

void Reader::check_resources() {
  for (const ResourceComponent& component : registry_.resources) {
    const Node* listed = workspace_.settings.find(component.spec.name);
    if (listed == nullptr) {
      continue;
    }
    if (!listed->is_map() && !listed->blank) {
      report(listed->place, fmt::format("expected {} by name", component.spec.name),
             "write `NAME:` and under it the options, without `-`");
    }
    for (std::size_t i = 0; i < listed->keys.size(); ++i) {
      made_resource(component, listed->keys[i], listed->items[i]);
    }
  }
}

}  // namespace levity::config
