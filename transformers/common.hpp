#pragma once

#include <memory>
#include <string>
#include <utility>

#include "engine/registry.hpp"

namespace levity::transformers {

/// A step that holds nothing back, from a function with the arguments of Step::apply.
template <typename Apply>
std::shared_ptr<const Step> step_from(Apply function) {
  class Simple final : public Step {
   public:
    explicit Simple(Apply apply) : apply_(std::move(apply)) {}
    void apply(const Context& context, Emit emit) const override { apply_(context, emit); }

   private:
    Apply apply_;
  };
  return std::make_shared<Simple>(std::move(function));
}

/// A step that changes the message in place and passes it on.
template <typename Change>
std::shared_ptr<const Step> edit_from(Change change) {
  return step_from([change = std::move(change)](const Context& context, Emit emit) {
    change(context);
    emit(context.message);
  });
}

/// The option `with`, which several steps share, and its value.
OptionSpec with_option();
Grouping grouping(const Options& options);

/// The path or paths in an option. Throws OptionFault unless they can serve for `use`.
PathPtr checked_path(const Options& options, const std::string& name, Path::Use use);
std::vector<PathPtr> checked_paths(const Options& options, const std::string& name, Path::Use use);

void assign(const Assignment& assignment, const Context& context);

}  // namespace levity::transformers
