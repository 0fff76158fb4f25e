#include "absl/strings/str_format.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/rpc/metrics.h"

namespace weft {
namespace {

// The samples of one metric must stand together, after its type.
class Page {
 public:
  explicit Page(const std::string& worker) : own_label_("worker=" + Quoted(worker)) {}

  void Begin(std::string name, const char* type) {
    name_ = "weft_" + std::move(name);
    absl::StrAppendFormat(&text, "# TYPE %s %s\n", name_, type);
  }
  // `labels` is empty or starts with a comma.
  void Count(int64_t value, const std::string& labels = "", const char* suffix = "") {
    absl::StrAppendFormat(&text, "%s%s{%s%s} %d\n", name_, suffix, own_label_, labels, value);
  }
  void Sum(const Series& series, const std::string& labels = "") {
    absl::StrAppendFormat(&text, "%s_sum{%s%s} %.9f\n", name_, own_label_, labels,
                          SecondsOf(series.total));
    Count(series.count, labels, "_count");
  }

  std::string text;

 private:
  const std::string own_label_;
  std::string name_;
};

std::string Label(const char* name, const std::string& value) {
  return absl::StrFormat(",%s=%s", name, Quoted(value));
}

// Buckets for every peer of a large group would swamp a scraper.
enum class Buckets : bool { kNo, kYes };

void AddTable(Page& page, const std::string& prefix, const char* label, const Metrics::Table& table,
              Buckets with_buckets) {
  for (const auto& [name, field] :
       {std::pair("_errors_total", &CallCounts::errors),
        std::pair("_sent_bytes_total", &CallCounts::bytes_sent),
        std::pair("_received_bytes_total", &CallCounts::bytes_received)}) {
    page.Begin(prefix + name, "counter");
    for (const auto& [key, counts] : table) page.Count(counts.*field, Label(label, key));
  }
  page.Begin(prefix + "_seconds", with_buckets == Buckets::kYes ? "histogram" : "summary");
  for (const auto& [key, counts] : table) {
    const std::string labels = Label(label, key);
    int64_t so_far = 0;
    for (int i = 0; with_buckets == Buckets::kYes && i < Histogram::kBuckets; ++i) {
      const std::string bound = i + 1 < Histogram::kBuckets
                                    ? absl::StrFormat("%.9g", SecondsOf(Histogram::UpperBound(i)))
                                    : "+Inf";
      page.Count(so_far += counts.latency.buckets[i], labels + Label("le", bound), "_bucket");
    }
    page.Sum(counts.latency, labels);
  }
}

}  // namespace

std::string Metrics::ToPrometheus() const {
  Page page(worker.name);
  page.Begin("worker_info", "gauge");
  page.Count(1, Label("rank", std::to_string(worker.rank)) + Label("address", address));
  for (const auto& [name, value] : gauges) {
    page.Begin(name, "gauge");
    page.Count(value);
  }
  page.Begin("overloaded_total", "counter");
  page.Count(overloaded);
  page.Begin("handler_wait_seconds", "summary");
  page.Sum(handler_wait);
  AddTable(page, "peer", "peer", peers, Buckets::kNo);
  AddTable(page, "called", "function", called, Buckets::kYes);
  AddTable(page, "served", "function", served, Buckets::kYes);
  return std::move(page.text);
}

}  // namespace weft
