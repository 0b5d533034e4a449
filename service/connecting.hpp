#pragma once

#include <utility>
#include <vector>

#include "service/loading.hpp"

/// What `send` and `listen` share.
namespace levity::cli {

std::vector<Parameter> connection_parameters();

/// `given`, and then the component's options that those parameters stand for. Throws UsageError.
TextPairs with_connection_options(TextPairs given, const Arguments& arguments);

/// Throws UsageError.
template <typename Component>
auto factory_from(const Component& component, TextPairs given, const Arguments& arguments, const Registry& registry) {
  try {
    return component.make(options_from(with_connection_options(std::move(given), arguments), component.spec, registry));
  } catch (const Fault& fault) {
    throw UsageError(fault.describe());
  }
}

}  // namespace levity::cli
