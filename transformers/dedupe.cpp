#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {
namespace {

/// Time is cut into spans of one window, and a key is remembered under its span. A span can have only one holder,
/// so nothing is ever overwritten, and repeating an old message's run gives the verdict that it had the first time.
class Dedupe final : public Step {
 public:
  explicit Dedupe(const Options& options)
      : key_(options.find<Template>("key")), window_(options.get<Duration>("within")) {
    if (key_ && key_->constant() != nullptr) {
      throw OptionFault("key", "this key is the same for every message", "put paths in `${}`, as in ${MSH-10}");
    }
  }

  void apply(const Context& context, Emit emit) const override {
    const std::string key = key_of(context);
    if (key.empty() || (context.run.memory->first_sight(this, key) && claim(context.run, key))) {
      emit(context.message);
    }
  }

 private:
  /// Empty if every expression in the key is, because such messages cannot be told apart.
  std::string key_of(const Context& context) const {
    if (!key_) {
      return digest("SHA256", *context.message.document->bytes());
    }
    // The template itself is part of the key, so that two steps never take a control id for a patient id.
    std::string parts = key_->source();
    bool present = false;
    key_->fill(context, [&](Pieces pieces) {
      for (const Piece& piece : pieces) {
        present = present || (piece.value && !piece.value->empty());
        parts += fmt::format("{}{}", piece.literal, piece.value.value_or(Value()).json());
      }
    });
    return present ? digest("SHA256", parts) : "";
  }

  /// Whether no other message holds the key. If so, this one does from now on.
  bool claim(Run& run, const std::string& key) const {
    const Time::rep received = run.origin.time.time_since_epoch().count();
    const Time::rep span = received / window_.count();
    const auto name = [&](Time::rep which) {
      return fmt::format("dedupe {} {} {}", window_.count(), which, to_hex(key));
    };
    // The holder may be a later message, if this one was set aside and is now tried again.
    const auto held_by_other = [&](const std::optional<std::string>& entry) {
      MessageId holder = 0;
      Time::rep since = 0;
      return entry && std::istringstream(*entry) >> holder >> since && holder != run.origin.id &&
             std::abs(received - since) < window_.count();
    };
    const auto current = run.memory->recall(name(span));
    if (held_by_other(current) || held_by_other(run.memory->recall(name(span - 1))) ||
        (!current && held_by_other(run.memory->recall(name(span + 1))))) {
      return false;
    }
    if (!current) {
      run.memory->remember(name(span), fmt::format("{} {}", run.origin.id, received), run.origin.time + window_);
    }
    return true;
  }

  std::optional<Template> key_;
  Time::duration window_;
};

}  // namespace

StepComponent dedupe() {
  return {.spec = {"dedupe",
                   "Filters a message whose key has passed within the window. The sender still gets its ACK. Keys "
                   "outlive a restart. A message whose key is all empty always passes.",
                   R"(- dedupe:
    key: ${MSH-3}/${MSH-4}/${required(MSH-10)}
    within: 1h)",
                   {{"key", OptionType::kTemplate, "What makes two messages the same. By default, all of their bytes."},
                    {"within", OptionType::kDuration,
                     "The window, from the first with that key. Changing it or `key` forgets the keys.", "24h"}},
                   "key"},
          .make = [](const Options& options) { return std::make_shared<Dedupe>(options); },
          .whole_message = always};
}

}  // namespace levity::transformers
