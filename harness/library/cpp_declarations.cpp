// Splits C++ at its top level.
#include <algorithm>
#include <ranges>

#include "library/declarations.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "translate/gpu_syntax.hpp"

namespace kg::library {
namespace {

using translate::Token;
using translate::Tokens;
using Effect = Declaration::Effect;

bool is_among(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, token.text) > 0;
}

bool is_plain_type(const Token& token) {
  return token.text.ends_with("_t") || is_among(token, {"void", "bool", "char", "short", "int", "long",
                                                        "unsigned", "signed", "float", "double"});
}

/// The tokens of one declaration before its body or its value, less a template's parameters and all that is
/// in brackets.
class Head {
 public:
  Head(const Tokens& tokens, int first, int last) : tokens_(tokens), last_(last) {
    for (int i = first; i <= last && !is_among(tokens[i], {"{", "=", ";"}); ++i) {
      if (tokens[i].directive >= 0) continue;
      places_.push_back(i);
      if (tokens[i] == "operator") break;
      if (tokens[i] == "<") i = closing_angle(i);
      if (tokens[i] == "(" || tokens[i] == "[") i = std::max(i, tokens.partner(i));
      end_ = i + 1;
    }
  }

  bool has(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(places_, [&](int i) { return is_among(tokens_[i], words); });
  }

  /// Sets the effect and the names.
  void classify(Declaration& declared) const {
    const std::vector<int> called = called_names();
    if (places_.empty() || has({"static_assert"}) || (has({"using"}) && tokens_[end_] != "=")) {
      declared.effect = Effect::kUnit;
    } else if (has({"operator"}) || declared.mentions.contains("constructor") ||
               (!called.empty() && called[0] == places_[0])) {
      declared.effect = Effect::kProject;
    } else if (!called.empty()) {
      classify_function(called, declared);
    } else if (has({"enum"})) {
      declared.names = declared.mentions;
      std::erase_if(declared.names, [](const std::string& name) {
        return is_plain_type({.text = name}) || name == "class" || name == "enum";
      });
    } else {
      classify_type_or_variable(declared);
    }
  }

 private:
  int closing_angle(int open) const {
    int depth = 0;
    for (int i = open; i <= last_; ++i) {
      if (tokens_[i] == "(") i = std::max(i, tokens_.partner(i));
      depth += tokens_[i] == "<" ? 1 : tokens_[i] == ">" ? -1 : 0;
      if (depth == 0) return i;
    }
    return open;
  }

  std::vector<int> called_names() const {
    std::vector<int> called;
    std::ranges::copy_if(places_, std::back_inserter(called), [&](int i) {
      return tokens_[i].is_name() && translate::parameters_of(tokens_, i) >= 0 &&
             !is_plain_type(tokens_[i]) &&
             !is_among(tokens_[i], {"template", "__attribute__", "__launch_bounds__", "__align__", "alignas",
                                    "decltype", "noexcept", "requires"});
    });
    return called;
  }

  /// `Registry entry(kernel);` looks much like one.
  bool is_prototype(int name) const {
    const int open = translate::parameters_of(tokens_, name), close = tokens_.partner(open);
    if (close == open + 1 || has({"void", "extern", "template", "__device__"})) return true;
    for (int i = open + 1; i < close && !is_among(tokens_[i], {",", "(", "[", "{"}); ++i) {
      if (is_plain_type(tokens_[i]) ||
          (tokens_[i].is_name() && (tokens_[i + 1].is_name() || is_among(tokens_[i + 1], {"&", "*"}))))
        return true;
    }
    return false;
  }

  void classify_function(const std::vector<int>& called, Declaration& declared) const {
    for (const int name : called) {
      declared.names.emplace(tokens_[name].text);
      // A virtual function is called with no mention of its name, but not without one of its class.
      if (tokens_[name - 1] == "::") declared.names.emplace(tokens_[name - 2].text);
    }
    if (tokens_[end_] == ";" && !is_prototype(called.back())) declared.effect = Effect::kProject;
  }

  void classify_type_or_variable(Declaration& declared) const {
    const auto keyword = std::ranges::find_if(
        places_, [&](int i) { return is_among(tokens_[i], {"struct", "class", "union"}); });
    const auto end = std::ranges::find_if(places_, [&](int i) { return tokens_[i] == ":"; });
    const auto before_bases = std::ranges::subrange(places_.begin(), end) | std::views::reverse;
    const auto name = std::ranges::find_if(
        before_bases, [&](int i) { return tokens_[i].is_name() && tokens_[i] != "final"; });
    const bool is_type = keyword != places_.end() && (tokens_[last_ - 1] == "}" || tokens_[end_] == ";");
    const bool calls =
        std::ranges::any_of(std::views::iota(end_, last_), [&](int i) { return tokens_[i] == "("; });
    const bool has_plain_type =
        std::ranges::any_of(places_, [&](int i) { return is_plain_type(tokens_[i]); });
    const bool has_several = has({",", "("}) || (!is_type && has_top_level_comma());
    if (name == before_bases.end() || has_several || tokens_[*name + 1] == "<" ||
        (has({"typedef"}) && tokens_[end_] == "{")) {
      declared.effect = Effect::kProject;
      return;
    }
    declared.names.emplace(tokens_[*name].text);
    if (!is_type &&
        !has({"using", "typedef", "constexpr", "extern", "__device__", "__constant__", "__shared__"}) &&
        (!has_plain_type || calls))
      declared.effect = Effect::kProject;
  }

  bool has_top_level_comma() const {
    for (int i = end_; i < last_; ++i) {
      if (tokens_[i] == ",") return true;
      if (tokens_[i] == "<") i = closing_angle(i);
      if (is_among(tokens_[i], {"(", "[", "{"})) i = std::max(i, tokens_.partner(i));
    }
    return false;
  }

  const Tokens& tokens_;
  int last_, end_ = 0;
  std::vector<int> places_;
};

class Splitter {
 public:
  explicit Splitter(const translate::SourceFile& file) : file_(file), tokens_(file.tokens()) {}

  std::vector<Declaration> split() {
    for (int i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i].directive >= 0) {
        i = add_directive(i, true);
      } else if (const int open = opening_of_scope(i); open >= 0) {
        scopes_.push_back(tokens_.spelling(i, open));
        i = open;
      } else if (tokens_[i] == "}" && !scopes_.empty()) {
        scopes_.pop_back();
      } else if (tokens_[i] != ";") {
        i = add_statement(i);
      }
    }
    return std::move(found_);
  }

 private:
  /// The brace of `namespace a {` or of `extern "C" {`, or -1.
  int opening_of_scope(int first) const {
    int i = first + (tokens_[first] == "inline" ? 1 : 0);
    if (tokens_[i] == "extern") return tokens_[i + 2] == "{" ? i + 2 : -1;
    if (tokens_[i] != "namespace") return -1;
    while (tokens_[i].is_name() || tokens_[i] == "::") ++i;
    return tokens_[i] == "{" ? i : -1;
  }

  Declaration& add(int first, int last) {
    Declaration& declared =
        found_.emplace_back(Declaration{file_.path(), tokens_[first].line, tokens_[last].line});
    std::string text = join(conditions_, "\n") + join(scopes_, "");
    for (int i = first; i <= last; ++i) {
      // Where a directive ends matters, and so does a space after a macro's name.
      const bool touches = tokens_[i].text.data() + tokens_[i].text.size() == tokens_[i + 1].text.data();
      text.append(tokens_[i].text)
          .append(tokens_[i].directive != tokens_[i + 1].directive && i < last ? "\n"
                  : tokens_[i].directive >= 0 && touches                       ? ""
                                                                               : " ");
      if (tokens_[i].is_name()) declared.mentions.emplace(tokens_[i].text);
      declared.pastes_names =
          declared.pastes_names || (tokens_[i] == "##" && tokens_[i + 1] != "__VA_ARGS__");
    }
    declared.mentions.insert(condition_names_.begin(), condition_names_.end());
    declared.digest = hash(text);
    for (const std::string& scope : scopes_) {
      declared.is_internal =
          declared.is_internal || scope.ends_with("namespace {") || scope.ends_with("namespace{");
      const std::string_view name = trim(std::string_view(scope).substr(0, scope.size() - 1));
      if (!scope.starts_with("extern")) declared.scope.append(name.substr(name.rfind(' ') + 1)).append("::");
    }
    return declared;
  }

  /// Returns its last token.
  int add_directive(int first, bool is_at_top) {
    int last = first;
    while (tokens_[last + 1].directive == first) ++last;
    const std::string_view kind = tokens_.directive_at(first);
    if (kind == "define" || kind == "undef") {
      Declaration& macro = add(first, last);
      macro.names.emplace(tokens_[first + 2].text);
      macro.is_internal = true;
      // It may be a setting of a header that is not the project's.
      const std::string_view name = tokens_[first + 2].text;
      const bool has_parameters =
          tokens_[first + 3] == "(" && tokens_[first + 3].text.data() == name.data() + name.size();
      if (!has_parameters || name.starts_with('_')) macro.effect = Effect::kUnit;
    } else if (kind.starts_with("if") || kind.starts_with("el") || kind == "endif") {
      follow_condition(kind, first, last);
    } else if (is_at_top || kind == "include") {
      add(first, last).effect = Effect::kUnit;
    }
    return last;
  }

  void follow_condition(std::string_view kind, int first, int last) {
    if (kind.starts_with("if")) conditions_.emplace_back();
    if (conditions_.empty()) return;
    conditions_.back() += tokens_.spelling(first, last);
    for (int i = first + 2; i <= last; ++i) condition_names_.emplace(tokens_[i].text);
    if (kind == "endif") conditions_.pop_back();
    if (conditions_.empty()) condition_names_.clear();
  }

  int end_of_statement(int first) const {
    bool has_parameters = false;
    for (int i = first; i < tokens_.size(); ++i) {
      if (tokens_[i].directive >= 0) continue;
      if (tokens_[i] == ";") return i;
      if (!is_among(tokens_[i], {"(", "[", "{"})) continue;
      const bool is_body = tokens_[i] == "{" && has_parameters;
      has_parameters = has_parameters || tokens_[i] == "(";
      i = tokens_.partner(i);
      if (i < 0) break;
      if (is_body && !is_among(tokens_[i + 1], {";", ",", "{", "(", "."})) return i;
    }
    return tokens_.size() - 1;
  }

  bool has_matching_braces(int first, int last) const {
    std::vector<int> depths_at_if;
    int depth = 0;
    for (int i = first; i <= last; ++i) {
      const std::string_view kind = tokens_[i].directive == i ? tokens_.directive_at(i) : "";
      if (tokens_[i].directive < 0) depth += tokens_[i] == "{" ? 1 : tokens_[i] == "}" ? -1 : 0;
      if (kind.starts_with("if")) depths_at_if.push_back(depth);
      if (kind.starts_with("el") && depth != (depths_at_if.empty() ? 0 : depths_at_if.back())) return false;
      if (kind == "endif" && !depths_at_if.empty()) depths_at_if.pop_back();
    }
    return depth == 0;
  }

  /// Returns its last token.
  int add_statement(int first) {
    const int last = end_of_statement(first);
    Declaration& declared = add(first, last);
    const auto literal = [&](int i) { return tokens_[i].text.substr(1, tokens_[i].text.size() - 2); };
    const auto is_text = [&](int i) { return tokens_[i].text.starts_with('"') && tokens_[i + 1] == ","; };
    if (tokens_[first] == "KG_KERNEL" && is_text(first + 2) && is_text(first + 4)) {
      declared.effect = Effect::kBinding;
      declared.names = {std::string(literal(first + 2)).append("/").append(literal(first + 4))};
    } else if (tokens_[first] != "PYBIND11_MODULE") {
      const Head head(tokens_, first, last);
      head.classify(declared);
      declared.is_internal = declared.is_internal || head.has({"static"});
    }
    // The branches of an #if may each open a brace, and then this one takes in those that follow it.
    if (!has_matching_braces(first, last)) declared.effect = Effect::kProject;
    for (int i = first; i <= last; ++i) {
      if (tokens_[i].directive == i) i = add_directive(i, false);
    }
    return last;
  }

  const translate::SourceFile& file_;
  const Tokens& tokens_;
  std::vector<Declaration> found_;
  std::vector<std::string> scopes_, conditions_;
  std::set<std::string> condition_names_;
};

}  // namespace

std::vector<Declaration> declarations_of_cpp(const translate::SourceFile& file) {
  return Splitter(file).split();
}

}  // namespace kg::library
