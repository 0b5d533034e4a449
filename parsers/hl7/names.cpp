#include "parsers/hl7/names.hpp"

#include "parsers/hl7/document.hpp"
#include "parsers/hl7/place.hpp"

namespace levity::hl7 {

PartNames::PartNames(Document& document) {
  if (auto* message = dynamic_cast<Hl7Document*>(&document)) {
    dictionary_ = &Dictionary::of(message->fields);
  }
}

std::string_view PartNames::segment(std::string_view text) const {
  const Definition* found = dictionary_ == nullptr ? nullptr : dictionary_->segment(text.substr(0, 3));
  return found == nullptr ? "" : found->name;
}

std::string PartNames::leaf(const std::string& path, const Value& value) {
  const auto place = dictionary_ == nullptr ? std::nullopt : Place::parse(path);
  if (!place) {
    return {};
  }
  const Address& at = place->address;
  const bool observation = place->segment == kObx;
  if (observation && at.field == kValueTypeField && at.component == 1) {
    value_type_ = value.bytes();
    typed_sequence_ = place->sequence;
  }
  std::string name;
  const Definition* owner = dictionary_->segment(spell(place->segment));
  for (const int number : {at.field, at.component, at.subcomponent}) {
    const PartDefinition* part = owner == nullptr ? nullptr : owner->part(number);
    if (part == nullptr) {
      break;
    }
    name.append(name.empty() ? "" : " / ").append(part->name);
    const bool typed = part->type == kVaries && observation && typed_sequence_ == place->sequence;
    const std::string_view type = typed ? value_type_ : part->type;
    // That the first part of a time stamp is the time goes without saying.
    owner = type == "TS" ? nullptr : dictionary_->type(type);
  }
  return name;
}

}  // namespace levity::hl7
