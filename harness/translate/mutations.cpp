#include "translate/mutations.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kg::translate {
namespace {

using MistakeTable = std::map<std::string_view, std::string_view>;

const MistakeTable kOperatorMistakes = {
    {"<", "<="},  {"<=", "<"},  {">", ">="},  {">=", ">"},  {"==", "!="}, {"!=", "=="}, {"+", "-"},
    {"-", "+"},   {"*", "+"},   {"/", "*"},   {"%", "/"},   {"&&", "||"}, {"||", "&&"}, {"+=", "-="},
    {"-=", "+="}, {"*=", "+="}, {"<<", ">>"}, {">>", "<<"}, {"&", "|"},   {"|", "&"},   {"^", "|"}};

const MistakeTable kNameMistakes = {
    {"min", "max"},          {"max", "min"},          {"fminf", "fmaxf"},        {"fmaxf", "fminf"},
    {"fmin", "fmax"},        {"fmax", "fmin"},        {"minimum", "maximum"},    {"maximum", "minimum"},
    {"blockDim", "gridDim"}, {"gridDim", "blockDim"}, {"threadIdx", "blockIdx"}, {"blockIdx", "threadIdx"}};

class MutationFinder {
 public:
  MutationFinder(const Tokens& tokens, bool is_python) : tokens_(tokens), is_python_(is_python) {}

  std::vector<Mutation> find() {
    int commented_line = 0;
    for (int i = 0; i < tokens_.size(); ++i) {
      const Token& token = tokens_[i];
      if (is_python_ && token.text.starts_with('#')) commented_line = token.line;
      if (token.directive >= 0 || token.line == commented_line) continue;
      if (token.kind == Token::Kind::kNumber) change_number(i);
      if (token.is_name() && kNameMistakes.contains(token.text)) add(i, i, kNameMistakes.at(token.text));
      if (token.is_name() && !is_python_) drop_call(i);
      if (token.kind == Token::Kind::kSign) i = change_operator(i);
    }
    return std::move(found_);
  }

 private:
  std::size_t offset_of(int index) const { return tokens_[index].text.data() - tokens_.text().data(); }
  bool touches_next(int index) const {
    return index + 1 < tokens_.size() &&
           offset_of(index) + tokens_[index].text.size() == offset_of(index + 1);
  }
  std::string_view text_of(int first, int last) const {
    return tokens_.text().substr(offset_of(first),
                                 offset_of(last) + tokens_[last].text.size() - offset_of(first));
  }

  void add(int first, int last, std::string_view after) {
    const std::size_t offset = offset_of(first);
    const auto column = static_cast<int>(offset - tokens_.text().rfind('\n', offset));
    found_.push_back(
        {tokens_[first].line, column, offset, std::string(text_of(first, last)), std::string(after)});
  }

  /// Another argument of a template would seldom compile.
  void change_number(int index) {
    const std::optional<std::int64_t> number = parse_integer(tokens_[index].text);
    const bool is_argument = tokens_[index + 1] == ">" && touches_next(index);
    if (number && *number < INT32_MAX && !is_argument) add(index, index, std::to_string(*number + 1));
  }

  /// A statement that only calls a function, such as a barrier or a store.
  void drop_call(int name) {
    const Token& before = tokens_[name - 1];
    const bool starts_statement =
        before == ";" || before == "{" || before == "}" || before == ")" || before.directive >= 0;
    if (!starts_statement || tokens_[name + 1] != "(" || tokens_[name] == "return" ||
        tokens_[name] == "static_assert")
      return;
    const int last = tokens_.partner(name + 1);
    // It must keep every line's number.
    if (last > 0 && tokens_[last + 1] == ";" && tokens_[last].line == tokens_[name].line)
      add(name, last, "(void)0");
  }

  bool ends_operand(int index) const {
    const Token& token = tokens_[index];
    return (token.is_name() && token != "return") || token.kind == Token::Kind::kNumber || token == ")" ||
           token == "]";
  }

  /// Whether a `<` with no space around it compares, and does not open a template's arguments.
  bool is_comparison(int index) const {
    for (int i = index + 1; i < tokens_.size() && tokens_[i] != ";" && tokens_[i] != "{"; ++i) {
      if (tokens_[i] == ">") return false;
    }
    return true;
  }

  /// Returns the operator's last token.
  int change_operator(int first) {
    const auto is_part = [&](int i) {
      return tokens_[i].text.find_first_not_of("<>=!+-*/%&|^") == std::string_view::npos;
    };
    int last = first;
    while (is_part(last) && touches_next(last) && is_part(last + 1)) ++last;
    const std::string_view sign = text_of(first, last);
    if (!kOperatorMistakes.contains(sign) || !ends_operand(first - 1)) return last;
    const bool touches_left = touches_next(first - 1), touches_right = touches_next(last);
    const bool may_be_of_type =
        !is_python_ && (sign == "<" || sign == ">" || sign == ">>" || sign == "*" || sign.starts_with('&'));
    const bool is_tight_operator =
        touches_left && touches_right &&
        (sign == "<" ? is_comparison(first)
                     : tokens_[last + 1].is_name() || tokens_[last + 1].kind == Token::Kind::kNumber);
    if (!may_be_of_type || (!touches_left && !touches_right) || is_tight_operator)
      add(first, last, kOperatorMistakes.at(sign));
    return last;
  }

  const Tokens& tokens_;
  bool is_python_;
  std::vector<Mutation> found_;
};

}  // namespace

std::string Mutation::applied_to(std::string_view text) const {
  return std::string(text).replace(offset, before.size(), after);
}

std::vector<Mutation> find_mutations(const Tokens& tokens, bool is_python) {
  return MutationFinder(tokens, is_python).find();
}

}  // namespace kg::translate
