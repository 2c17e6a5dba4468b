// Defines an op to the host:
//
//   void describe(const kg::Case& c, kg::Problem& p) { ... tensors, scalars and the reference ... }
//   KG_SUITE("scale", "y = a x", describe).floats().count("rows").width("cols");
//
// The host generates shapes, layouts and values from the keys. `describe` throws kg::Unsupported for
// values that do not make a case.
#pragma once

#include <kernelgate/check.hpp>

#include <memory>

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration, which its user goes on with
#define KG_SUITE(op, summary, ...)                                     \
  [[maybe_unused]] static kg::Suite& KG_JOIN(kg_suite_, __COUNTER__) = \
      kg::Suite::add(op, summary, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace kg {

/// The sizes that a key may take.
struct Sizes {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;
  std::int64_t multiple = 1;
  std::int64_t typical = 0;    ///< Its size while another key is varied; 0 leaves that to the host.
  const char* also = nullptr;  ///< Further sizes worth trying, as in "46|192".
  bool added_later = false;    ///< Left out of a case's name at its typical size.
};

class Suite {
 public:
  using Describe = void (*)(const Case&, Problem&);
  using Choices = std::initializer_list<detail::Choice>;

  static Suite& add(const char* op, const char* summary, Describe describe) {
    Suite& suite = *detail::keep(Suite());
    suite.describe_ = describe;
    kg_suite& table = suite.table_;
    table.op = op;
    table.summary = summary;
    table.user = &suite;
    table.describe = describe_case;
    table.release = [](void* problem) { delete static_cast<Problem*>(problem); };
    table.generate = generate;
    table.reference = reference;
    detail::append<const kg_suite*>(detail::registry().suites, &table, plugin().suites, plugin().suite_count);
    return suite;
  }

  // Keys, in the order in which a case's name shows them.
  Suite& dtypes(Choices names, const char* name = "dtype") {
    return key({sizeof(kg_key), KG_KEY_DTYPE, name, detail::alternatives(names)});
  }
  Suite& floats() { return dtypes({"f32", "f16", "bf16"}); }
  /// A size that counts independent things, such as rows.
  Suite& count(const char* name, const Sizes& sizes = {}) { return size(KG_KEY_COUNT, name, sizes); }
  /// A size that threads share, such as columns.
  Suite& width(const char* name, const Sizes& sizes = {}) { return size(KG_KEY_WIDTH, name, sizes); }
  /// The first value is the default.
  Suite& option(const char* name, Choices values) {
    return key({sizeof(kg_key), KG_KEY_OPTION, name, detail::alternatives(values)});
  }
  /// An option that is 0 by default, or 1.
  Suite& flag(const char* name) { return option(name, {0, 1}); }

  /// A point on which right kernels differ. The first value holds unless a kernel declares another.
  Suite& convention(const char* name, Choices values) {
    const kg_key declared{sizeof(kg_key), KG_KEY_OPTION, name, detail::alternatives(values)};
    detail::append<const kg_key*>(conventions_, detail::keep(declared), table_.conventions,
                                  table_.convention_count);
    return *this;
  }

  // Cases by name, such as "dtype=bf16 rows=4096 cols=5120", besides the generated ones.
  Suite& quick(Choices cases) { return list(KG_CASE_QUICK, cases); }
  Suite& full(Choices cases) { return list(KG_CASE_FULL, cases); }
  Suite& huge(Choices cases) { return list(KG_CASE_HUGE, cases); }
  /// Without these, the host picks shapes to time.
  Suite& timed_on_gpu(Choices cases) { return list(KG_CASE_TIME_GPU, cases); }
  Suite& timed_on_cpu(Choices cases) { return list(KG_CASE_TIME_CPU, cases); }

 private:
  static kg_status describe_case(const kg_suite* self, const kg_value* values, const kg_problem_sink* sink,
                                 void** out, kg_message* why) {
    return guarded(why, [&] {
      auto problem = std::make_unique<Problem>();
      const Case c({values, self->key_count + self->convention_count});
      static_cast<const Suite*>(self->user)->describe_(c, *problem);
      if (!problem->reference_) throw Failure("the suite gives no reference");
      problem->underflow_ = underflow_of(*problem);
      for (const TensorSpec& tensor : problem->tensors_) {
        const kg_tensor_spec spec = tensor.table();
        sink->tensor(sink->host, &spec);
      }
      for (const kg_value& scalar : problem->scalars_) sink->scalar(sink->host, &scalar);
      sink->work(sink->host, &problem->work_);
      *out = problem.release();
    });
  }

  static kg_status generate(void* problem, std::int32_t tensor, std::uint64_t key, std::int64_t first,
                            std::int64_t count, void* to, kg_message* why) {
    return guarded(
        why, [&] { static_cast<Problem*>(problem)->tensors_[tensor].generate_(key, first, count, to); });
  }

  static detail::Underflow underflow_of(const Problem& problem) {
    DType narrowest = f32;
    for (const TensorSpec& tensor : problem.tensors_) {
      const DType dtype = tensor.spec_.dtype;
      if (dtype == f16 || (dtype == bf16 && narrowest == f32)) narrowest = dtype;
    }
    const FloatFormat format = format_of(narrowest);
    return {power_of_two(format.least_exponent), power_of_two(format.fraction_bits + 1)};
  }

  static kg_status reference(void* handle, std::int64_t item, const kg_reference_io* io, kg_message* why) {
    return guarded(why, [&] {
      const Problem& problem = *static_cast<const Problem*>(handle);
      detail::fast_math = (io->traits & KG_FAST_MATH) != 0;
      detail::underflow = problem.underflow_;
      Check check(problem, *io);
      try {
        problem.reference_(check, item);
      } catch (const std::bad_alloc&) {
        throw Failure("it ran out of the host's memory", KG_OUT_OF_MEMORY);
      }
    });
  }

  Suite& key(const kg_key& declared) {
    detail::append<const kg_key*>(keys_, detail::keep(declared), table_.keys, table_.key_count);
    return *this;
  }

  Suite& size(std::int32_t kind, const char* name, const Sizes& sizes) {
    return key({sizeof(kg_key), kind, name, sizes.also, sizes.least, sizes.most, sizes.multiple,
                sizes.typical, sizes.added_later ? 1U : 0U});
  }

  Suite& list(std::int32_t use, Choices cases) {
    for (const detail::Choice& name : cases) {
      detail::append(cases_, {detail::keep_text(name.text), use}, table_.cases, table_.case_count);
    }
    return *this;
  }

  kg_suite table_{sizeof(kg_suite)};
  std::vector<const kg_key*> keys_, conventions_;
  std::vector<kg_listed_case> cases_;
  Describe describe_ = nullptr;
};

}  // namespace kg
