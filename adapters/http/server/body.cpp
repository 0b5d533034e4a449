#include "adapters/http/server/body.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "adapters/mllp/answer.hpp"
#include "engine/record_reader.hpp"
#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

/// Each message carries a copy of the headers, and a row one of its heading. A small body could multiply those into
/// gigabytes.
constexpr std::size_t kMostInCopies = 64 * kMiB;
/// Conversion to UTF-8 can make three bytes of one.
constexpr std::size_t kMostGrowth = 3;

/// HTTP has one reply for each request, whatever MSH-15 and MSH-16 ask for.
const mllp::AnswerRules& ack_rules() {
  static const mllp::AnswerRules rules{mllp::AckMode::kOriginal};
  return rules;
}

std::string empty_message(std::string_view format) {
  if (format == "json") {
    return "{}";
  }
  if (format == "xml") {
    return "<request/>";
  }
  return format == "hl7" ? "MSH|^~\\&|\r" : "";
}

std::size_t size_of(const TextPairs& meta) {
  std::size_t bytes = 0;
  for (const auto& [name, value] : meta) {
    bytes += name.size() + value.size();
  }
  return bytes;
}

}  // namespace

Body::Body(std::string bytes, Admission admission, Wanted wanted)
    : admission_(std::move(admission)),
      context_(admission_.route->context),
      room_(kMostGrowth * bytes.size() + kMostInCopies) {
  const Bytes content = share(std::move(bytes));
  try {
    read(content, wanted);
  } catch (const Refusal& refusal) {
    reject(content, refusal);
  } catch (const Fault& fault) {
    reject(content, {kBadRequest, fault.cause(), fault.detail()});
  }
  for (Arrival& arrival : arrivals_) {
    TextPairs own = std::move(arrival.meta);
    arrival.meta = &arrival == &arrivals_.back() ? std::move(admission_.meta) : admission_.meta;
    std::ranges::move(own, std::back_inserter(arrival.meta));
  }
}

Body::~Body() = default;

void Body::read(const Bytes& content, Wanted wanted) {
  const Format& format = *context_.format;
  if (content->empty()) {
    if (!wanted.may_be_empty) {
      throw Fault("the request has no body");
    }
    add(share(empty_message(format.name())), {});
    return;
  }
  const Bytes converted = admission_.charset.convert_body(content, format, context_.charsets);
  format.name() == "hl7" ? read_hl7(converted) : read_records(converted);
  if (messages_ == 0 && trim(*content).empty()) {
    throw Fault("the body has only white space");
  }
  if (wanted.one_message && messages_ != 1) {
    throw Fault(fmt::format("this channel answers one message at a time, and the body has {}", messages_));
  }
  if (messages_ == 0) {
    arrivals_.push_back({content, {}, Arrival::Kind::kHeartbeat, "no message"});
  }
}

void Body::read_hl7(const Bytes& content) {
  mllp::Frame frame{mllp::Frame::Kind::kWhole, *content, content->size()};
  answer_ = std::make_unique<mllp::Answer>(std::move(frame), ack_rules(), context_.charsets, context_.clock());
  for (Arrival& arrival : std::exchange(answer_->arrivals(), {})) {
    if (arrival.kind == Arrival::Kind::kRejected) {
      throw Fault(arrival.cause, arrival.detail);
    }
    if (arrival.kind == Arrival::Kind::kMessage) {
      add(admission_.charset.convert_message(std::move(arrival.content), *context_.format, context_.charsets),
          std::move(arrival.meta));
    }
  }
}

void Body::read_records(const Bytes& content) {
  const Format& format = *context_.format;
  RecordReader reader(format, context_.charsets);
  reader.feed(*content, true, [&](Record record) {
    // A lone document of JSON keeps the white space around it.
    const bool whole = format.name() == "json" ? trim(record.content) == trim(*content) : record.content == *content;
    Bytes message = whole ? content : share(std::string(record.content));
    try {
      if (!record.flaw.empty()) {
        throw Fault(std::string(record.flaw));
      }
      message = admission_.charset.convert_message(std::move(message), format, context_.charsets);
      format.parse(message, context_.charsets);
    } catch (Fault& fault) {
      fault.locate(whole ? "" : fmt::format("message {}, which starts in line {}", messages_ + 1, record.line));
      throw;
    }
    record.meta.emplace_back("row", std::to_string(messages_ + 1));
    record.meta.emplace_back("line", std::to_string(record.line));
    add(std::move(message), std::move(record.meta));
  });
  warnings_ = reader.warnings();
}

void Body::add(Bytes message, TextPairs meta) {
  const std::size_t bytes = message->size() + size_of(meta) + size_of(admission_.meta);
  if (messages_ == kMostMessages || bytes > room_) {
    throw Refusal(kTooLarge, fmt::format("the body has more than {} messages; send it in parts", messages_));
  }
  room_ -= bytes;
  ++messages_;
  arrivals_.push_back({std::move(message), std::move(meta)});
}

void Body::reject(const Bytes& content, const Refusal& refusal) {
  refusal_ = refusal;
  messages_ = 0;
  answer_.reset();
  arrivals_ = {{content, {}, Arrival::Kind::kRejected, refusal.cause(), refusal.detail()}};
}

std::string Body::acks(const Receipt& receipt, const Failures& failures) {
  return answer_ ? fmt::to_string(fmt::join(answer_->replies(receipt, failures), "")) : "";
}

}  // namespace levity::http::server
