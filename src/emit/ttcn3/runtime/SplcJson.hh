// As much JSON as the adapter protocol needs. Titan's own decoder refuses keys that it does not know, which adapters
// are free to send.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace Splc {

struct Json {
  // Text that is no JSON is NOTHING, and so is null. WHOLE is a number without fraction or exponent.
  enum Kind { NOTHING, TRUTH, WHOLE, NUMBER, TEXT, ARRAY, OBJECT } kind = NOTHING;
  // A string's contents, or how another value is written.
  std::string text;
  // An array's values, or an object's keys and values in turn.
  std::vector<Json> items;

  bool exists() const { return kind != NOTHING; }

  const Json &operator[](const char *key) const {
    static const Json nothing;
    for (size_t index = 0; kind == OBJECT && index < items.size(); index += 2) {
      if (items[index].text == key) return items[index + 1];
    }
    return nothing;
  }

  static Json parse(const std::string &line) {
    Json json;
    const char *at = line.c_str();
    return json.read(at, 0) && at == line.c_str() + line.size() ? json : Json();
  }

  static std::string quote(const std::string &text) {
    std::string quoted = "\"";
    for (unsigned char c : text) {
      char escape[8];
      snprintf(escape, sizeof escape, c < ' ' ? "\\u%04x" : c == '"' || c == '\\' ? "\\%c" : "%c", c);
      quoted += escape;
    }
    return quoted + '"';
  }

private:
  static const int DEEPEST = 128;

  static bool skip(const char *&at, const char *word) {
    bool is_there = strncmp(at, word, strlen(word)) == 0;
    at += is_there ? strlen(word) : 0;
    return is_there;
  }

  bool read(const char *&at, int depth) {
    const char *start = at += strspn(at, " \t\r");
    bool is_valid = true;
    if (skip(at, "\"")) {
      is_valid = read_text(at);
    } else if (skip(at, "[") || skip(at, "{")) {
      kind = *start == '[' ? ARRAY : OBJECT;
      is_valid = depth < DEEPEST && read_items(at, depth);
    } else if (skip(at, "true") || skip(at, "false")) {
      kind = TRUTH;
    } else if (!skip(at, "null")) {
      is_valid = read_number(at);
    }
    if (kind != TEXT) text.assign(start, at);
    at += strspn(at, " \t\r");
    return is_valid;
  }

  bool read_number(const char *&at) {
    skip(at, "-");
    size_t digits = strspn(at, "0123456789"), all = strspn(at, "0123456789.eE+-");
    kind = digits == all ? WHOLE : NUMBER;
    at += all;
    return digits > 0;
  }

  bool read_items(const char *&at, int depth) {
    const char *close = kind == ARRAY ? "]" : "}";
    at += strspn(at, " \t\r");
    if (skip(at, close)) return true;
    while (true) {
      bool is_key = kind == OBJECT && items.size() % 2 == 0;
      items.emplace_back();
      if (!items.back().read(at, depth + 1) || (is_key && items.back().kind != TEXT)) return false;
      if (!skip(at, is_key ? ":" : ",")) return !is_key && skip(at, close);
    }
  }

  bool read_text(const char *&at) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    kind = TEXT;
    while (!skip(at, "\"")) {
      if (*at == '\0') return false;
      if (skip(at, "\\u")) {
        long code = read_unit(at);
        if (code >= 0xD800 && code < 0xDC00 && skip(at, "\\u")) {
          const long low = read_unit(at);
          code = low >= 0xDC00 && low < 0xE000 ? 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF) : -1;
        }
        if (code < 0) return false;
        append_utf8(code);
      } else if (skip(at, "\\")) {
        if (*at == '\0' || !strchr(escapes, *at)) return false;
        text += meanings[strchr(escapes, *at++) - escapes];
      } else {
        text += *at++;
      }
    }
    return true;
  }

  // Four hexadecimal digits, or else -1.
  static long read_unit(const char *&at) {
    const std::string digits(at, strnlen(at, 4));
    if (strspn(digits.c_str(), "0123456789abcdefABCDEF") < 4) return -1;
    at += 4;
    return strtol(digits.c_str(), nullptr, 16);
  }

  void append_utf8(long code) {
    static const int leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += static_cast<char>(leads[more] | code >> 6 * more);
    while (more-- > 0) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
  }
};

} // namespace Splc
