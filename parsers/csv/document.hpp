#pragma once

#include <memory>
#include <string>

#include "parsers/csv/header.hpp"
#include "parsers/csv/writer.hpp"
#include "parsers/data/document.hpp"
#include "parsers/text/encoding.hpp"

namespace levity::csv {

/// What the messages of one file share.
struct Layout {
  std::shared_ptr<const Settings> settings;
  text::Encoding encoding;
  Header header;
};

/// A header and one row, which paths see as an object of strings; or several rows, which are an array of those.
class CsvDocument final : public data::DataDocument {
 public:
  /// `rows` is the text after the header. Throws Fault for one that does not fit.
  CsvDocument(Bytes content, std::shared_ptr<const Layout> layout, std::string_view rows);

  std::string_view format() const override { return "csv"; }
  bool names_loosely() const override { return true; }
  std::string heading(std::string_view so_far) override;
  std::string entry(std::string_view start) override;

 private:
  CsvDocument(Bytes content, const Bytes& json, std::shared_ptr<const Layout>&& layout);

  std::unique_ptr<DataDocument> clone() const override { return std::make_unique<CsvDocument>(*this); }
  std::string write() override;
  /// A single row whose cells keep their spelling where they keep their value.
  std::string write_row(const std::vector<std::string>& names, std::vector<std::string> cells) const;
  /// The header at the top of a file that this message is to join.
  Header header_in(std::string_view start) const;
  Writer writer_for(const Header& header) const;
  /// What stands before the rows in its own bytes.
  std::string own_heading(std::string_view content) const;

  std::shared_ptr<const Layout> layout_;
  Bytes original_;
};

}  // namespace levity::csv
