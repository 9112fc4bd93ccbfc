// Splits PTX into tokens.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "ptx/syntax.hpp"

namespace curail::tools::ptx {

struct token {
  enum class form : std::uint8_t { end, name, directive, number, string, punctuation };

  form kind = form::end;
  std::string_view text;  ///< A directive without its dot, a string without its quotes.
};

/// Looks one token ahead.
class lexer {
 public:
  lexer(std::string_view text, unsigned first_line) : text_(text), line_(first_line) { advance(); }

  [[nodiscard]] const token& next() const noexcept { return next_; }
  [[nodiscard]] unsigned line() const noexcept { return line_; }
  [[nodiscard]] bool at(token::form kind) const noexcept { return next_.kind == kind; }
  [[nodiscard]] bool at(char mark) const noexcept { return at(token::form::punctuation) && next_.text[0] == mark; }

  bool accept(char mark) { return at(mark) && (advance(), true); }
  bool accept(std::string_view directive) {
    return at(token::form::directive) && next_.text == directive && (advance(), true);
  }

  void expect(char mark) {
    if (!accept(mark)) fail_expecting(std::string{'\'', mark, '\''});
  }

  std::string_view take(token::form kind, const char* description) {
    if (!at(kind)) fail_expecting(description);
    const std::string_view taken = next_.text;
    advance();
    return taken;
  }

  /// Passes over a `{` and everything up to its `}`, and returns all that.
  std::string_view skip_braces() {
    if (!at('{')) fail_expecting("'{'");
    const std::size_t first = position_ - 1;
    for (std::size_t depth = 1; depth != 0;) {
      if (position_ == text_.size()) fail("a '{' is never closed");
      switch (text_[position_]) {
        case '{': ++depth; break;
        case '}': --depth; break;
        case '\n': ++line_; break;
        case '"': read_string(); continue;
        case '/':
          if (skip_comment()) continue;
          break;
        default: break;
      }
      ++position_;
    }
    const std::string_view skipped = text_.substr(first, position_ - first);
    advance();
    return skipped;
  }

  [[noreturn]] void fail(const std::string& problem) const { throw syntax_error(line_, problem); }

  [[noreturn]] void fail_expecting(const std::string& wanted) const {
    const std::string found = (at(token::form::directive) ? "'." : "'") + std::string(next_.text.substr(0, 60)) + "'";
    fail("expected " + wanted + ", and found " + (at(token::form::end) ? "the end" : found));
  }

  void advance() {
    skip_blanks();
    const std::size_t first = position_;
    const char start = peek();
    if (position_ == text_.size()) {
      next_ = {};
    } else if (start == '"') {
      next_ = {token::form::string, read_string()};
    } else if (start == '.') {
      skip_word();
      while (peek() == ':' && peek(1) == ':') {
        ++position_;
        skip_word();
      }
      next_ = {token::form::directive, text_.substr(first + 1, position_ - first - 1)};
    } else if (is_digit(start)) {
      skip_number();
      next_ = {token::form::number, text_.substr(first, position_ - first)};
    } else if (in_word(start) || (start == '%' && in_word(peek(1)))) {
      skip_word();
      next_ = {token::form::name, text_.substr(first, position_ - first)};
    } else {
      next_ = {token::form::punctuation, text_.substr(position_++, 1)};
    }
  }

 private:
  static bool is_digit(char letter) noexcept { return letter >= '0' && letter <= '9'; }

  static bool in_word(char letter) noexcept {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || is_digit(letter) || letter == '_' ||
           letter == '$';
  }

  [[nodiscard]] char peek(std::size_t ahead = 0) const noexcept {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }

  void skip_word() noexcept {
    for (++position_; in_word(peek());) ++position_;
  }

  void skip_number() noexcept {
    skip_word();
    if (peek() != '.') return;
    skip_word();
    if ((text_[position_ - 1] | ' ') == 'e' && (peek() == '-' || peek() == '+')) skip_word();
  }

  std::string_view read_string() {
    const std::size_t first = ++position_;
    for (; peek() != '"'; position_ += peek() == '\\' ? 2U : 1U) {
      if (position_ >= text_.size() || peek() == '\n') fail("a string is never closed");
    }
    return text_.substr(first, position_++ - first);
  }

  bool skip_comment() {
    if (peek() != '/' || (peek(1) != '/' && peek(1) != '*')) return false;
    if (peek(1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
      return true;
    }
    const std::size_t end = text_.find("*/", position_ + 2);
    if (end == std::string_view::npos) fail("a comment is never closed");
    for (; position_ != end + 2; ++position_) line_ += peek() == '\n' ? 1U : 0U;
    return true;
  }

  void skip_blanks() {
    do {
      for (; peek() == ' ' || (peek() >= '\t' && peek() <= '\r'); ++position_) line_ += peek() == '\n' ? 1U : 0U;
    } while (skip_comment());
  }

  std::string_view text_;
  std::size_t position_ = 0;
  unsigned line_;
  token next_;
};

}  // namespace curail::tools::ptx
