#include "adapters/polling/poller.hpp"

#include <pthread.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "adapters/polling/rounds.hpp"

namespace levity::polling {
namespace {

namespace asio = boost::asio;

/// Carries what a poll stores to the sources' thread, and the receipt back.
class ChannelFeed final : public Feed {
 public:
  ChannelFeed(const SourceContext& source, std::stop_token stopping)
      : Feed({source.format, source.charsets, source.clock, source.zone, source.log, std::move(stopping),
              source.abandon}),
        io_(source.io),
        intake_(source.intake) {}

  MessageId store(std::vector<Arrival> arrivals, std::vector<Bookmark> bookmarks) override {
    if (arrivals.empty() && bookmarks.empty()) {
      return 0;
    }
    asio::post(io_, [this, arrivals = std::move(arrivals), bookmarks = std::move(bookmarks)]() mutable {
      intake_.submit_with(bookmarks, std::move(arrivals), [this](const Receipt& receipt) { answer(receipt); });
    });
    const Receipt receipt = await_receipt();
    if (!receipt.stored) {
      throw TryLater("cannot store: " + receipt.cause);
    }
    return receipt.first_id;
  }

  std::optional<std::string> recall(const std::string& key) override { return intake_.recall(key); }

 private:
  void answer(const Receipt& receipt) {
    const std::lock_guard lock(mutex_);
    receipt_ = receipt;
    answered_.notify_one();
  }

  /// The store always answers, and to leave before it has would leave open whether the arrivals are stored.
  Receipt await_receipt() {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [this] { return receipt_.has_value(); });
    return std::exchange(receipt_, std::nullopt).value_or(Receipt());
  }

  asio::io_context& io_;
  Intake& intake_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::optional<Receipt> receipt_;
};

class Poller final : public Source {
 public:
  Poller(const SourceContext& context, Timetable timetable, Poll poll)
      : io_(context.io),
        timetable_(timetable),
        poll_(std::move(poll)),
        feed_(context, stop_.get_token()),
        with_engine_(context.stopping, [this] { stop_.request_stop(); }) {}

  /// If another source cannot start, `io` never runs, and a thread that had begun would wait for it for ever.
  void start() override {
    asio::post(io_, [this] { begin(); });
  }

  void stop() override { stop_.request_stop(); }

 private:
  void begin() {
    try {
      thread_ = std::jthread([this, busy = asio::make_work_guard(io_)]() mutable {
        pthread_setname_np(pthread_self(), "poll");
        run_rounds(feed_, timetable_, std::exchange(poll_, nullptr));
        busy.reset();
      });
    } catch (const std::system_error& error) {
      feed_.context().log.error(std::string("nothing is taken in: cannot start a thread: ") + error.what());
    }
  }

  asio::io_context& io_;
  Timetable timetable_;
  Poll poll_;
  std::stop_source stop_;
  ChannelFeed feed_;
  std::stop_callback<std::function<void()>> with_engine_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Source> make_poller(const SourceContext& context, Timetable timetable, Poll poll) {
  return std::make_unique<Poller>(context, timetable, std::move(poll));
}

}  // namespace levity::polling
