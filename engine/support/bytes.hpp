#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace levity {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;

/// Content that never changes and is shared, not copied, between the store, lanes and documents.
using Bytes = std::shared_ptr<const std::string>;

inline Bytes share(std::string content) { return std::make_shared<const std::string>(std::move(content)); }

}  // namespace levity
