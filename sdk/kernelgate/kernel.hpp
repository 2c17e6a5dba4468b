// Declares a kernel to the host:
//
//   void launch(const kg::Call& call) { ... enqueue the op on call.stream() ... }
//   KG_KERNEL("rms_norm", "mine", launch).tune("threads", {256, 128, 512}).capturable();
#pragma once

#include <kernelgate/call.hpp>

// The build may set these. The first changes with the file's code, and keeps stored tuning valid when
// only other kernels of the plugin change.
#ifndef KG_FINGERPRINT
#define KG_FINGERPRINT nullptr
#endif
#ifndef KG_ARCHS
#define KG_ARCHS nullptr
#endif
#ifndef KG_NOTE
#define KG_NOTE nullptr
#endif
// The simulator runs a file's CUDA and AMD branches as variants of their own: "mine@cuda" and "mine@amd".
#ifndef KG_BRANCH
#define KG_BRANCH nullptr
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration, which its user goes on with
#define KG_KERNEL(op, variant, ...)                                      \
  [[maybe_unused]] static kg::Kernel& KG_JOIN(kg_kernel_, __COUNTER__) = \
      kg::Kernel::add(op, variant, __VA_ARGS__, {KG_FINGERPRINT, KG_ARCHS, KG_NOTE, KG_BRANCH})
// NOLINTEND(bugprone-macro-parentheses)

namespace kg {
namespace detail {

/// A header for another library may set this. It is called while a launcher's exception is being handled, and
/// throws that again, as a Failure if it is one of the library's.
KG_HIDDEN inline auto& exception_translator() {
  static void (*translate)() = nullptr;
  return translate;
}

}  // namespace detail

/// Macro definitions for one instance of a kernel that is compiled per case.
class Definitions {
 public:
  void set(const char* name, std::string_view value) { text_.append(name).append("=").append(value) += '\n'; }
  void set(const char* name, std::int64_t value) { set(name, std::to_string(value)); }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

class Kernel {
 public:
  using Function = void (*)(const Call&);
  using Choices = std::initializer_list<detail::Choice>;

  struct Build {
    const char* fingerprint;
    const char* archs;
    const char* note;
    const char* branch;
  };

  static Kernel& add(const char* op, const char* variant, Function launch, const Build& build) {
    Kernel& kernel = *detail::keep(Kernel());
    kernel.launch_ = launch;
    kg_kernel& table = kernel.table_;
    table.op = op;
    table.variant =
        build.branch != nullptr ? detail::keep_text(std::string(variant) + "@" + build.branch) : variant;
    table.fingerprint = build.fingerprint;
    table.user = &kernel;
    table.launch = [](const kg_kernel* self, const kg_call* call, kg_message* why) {
      return guarded(why, [&] { of(self).run(Call(*call)); });
    };
    kg_plugin& owner = plugin();
    detail::describe_backend(owner);
    if (build.archs != nullptr) owner.archs = build.archs;
    if (build.note != nullptr) owner.note = build.note;
    detail::append<const kg_kernel*>(detail::registry().kernels, &table, owner.kernels, owner.kernel_count);
    return kernel;
  }

  /// A value for the tuner to choose, read with Call::config. The first is the default.
  Kernel& tune(const char* name, std::initializer_list<std::int64_t> values) {
    const auto* kept = detail::keep(std::vector<std::int64_t>(values));
    const kg_tunable tunable{sizeof tunable, static_cast<std::uint32_t>(kept->size()), name, kept->data()};
    detail::append<const kg_tunable*>(tunables_, detail::keep(tunable), table_.tunables,
                                      table_.tunable_count);
    return *this;
  }

  // Traits. Each is checked, and abi.h says what it promises.
  Kernel& deterministic() { return trait(KG_DETERMINISTIC); }
  Kernel& capturable() { return trait(KG_CAPTURABLE); }
  Kernel& may_alias() { return trait(KG_MAY_ALIAS); }
  Kernel& in_place_only() { return trait(KG_MAY_ALIAS | KG_IN_PLACE_ONLY); }
  Kernel& flushes_subnormals() { return trait(KG_FLUSHES_SUBNORMALS); }
  Kernel& host_function() { return trait(KG_HOST_FUNCTION); }
  Kernel& takes_views() { return trait(KG_TAKES_VIEWS); }

  /// Where it runs, and where it stands in for a faster kernel. Names may hold wildcards.
  Kernel& archs(Choices names) { return set(table_.archs, detail::alternatives(names)); }
  Kernel& fallback_on(Choices names) { return set(table_.fallback_on, detail::alternatives(names)); }

  // Preconditions. A case outside them is unsupported, and the nearest one inside them runs as well.
  // Without a tensor's name, they hold for every tensor.
  Kernel& aligned(std::int64_t bytes, const char* tensor = nullptr) {
    return needs(KG_NEEDS_ALIGNMENT, tensor, bytes);
  }
  Kernel& contiguous(const char* tensor = nullptr) { return needs(KG_NEEDS_CONTIGUOUS, tensor); }
  Kernel& max_elements(std::int64_t count, const char* tensor = nullptr) {
    return needs(KG_NEEDS_ELEMENTS, tensor, count);
  }
  /// An input, such as weights, that a kernel which starts early may read before it waits.
  Kernel& settled(const char* tensor) { return needs(KG_NEEDS_SETTLED, tensor); }
  /// Finite values in [low, high]; without a name, in every float input.
  Kernel& range(double low, double high, const char* tensor = nullptr) {
    return needs(KG_NEEDS_RANGE, tensor, 0, nullptr, low, high);
  }
  /// A tensor whose type differs from the suite's, such as fp32 weights, is made in the first of these.
  Kernel& dtype(const char* tensor, Choices names) {
    return needs(KG_NEEDS_DTYPE, tensor, 0, detail::alternatives(names));
  }
  Kernel& multiple(const char* key, std::int64_t of) { return needs(KG_NEEDS_MULTIPLE, key, of); }
  Kernel& at_least(const char* key, std::int64_t least) { return needs(KG_NEEDS_AT_LEAST, key, least); }
  Kernel& at_most(const char* key, std::int64_t most) { return needs(KG_NEEDS_AT_MOST, key, most); }
  Kernel& only(const char* key, Choices values) {
    return needs(KG_NEEDS_ONE_OF, key, 0, detail::alternatives(values));
  }

  /// Its choice in one of the suite's conventions.
  Kernel& convention(const char* name, const char* value) {
    const std::string earlier = table_.conventions != nullptr ? std::string(table_.conventions) + "|" : "";
    return set(table_.conventions, detail::keep_text(earlier + name + "=" + value));
  }

  // Accuracy. Each needs a reason, which every summary shows.
  Kernel& fast_math(const char* reason) { return trait(KG_FAST_MATH).because(reason); }
  Kernel& biased(const char* reason) { return trait(KG_BIASED).because(reason); }
  /// Intermediates are rounded `count` times to the narrowest float type of the call, or to `dtype` if that
  /// is narrower.
  Kernel& extra_roundings(std::uint32_t count, const char* reason, DType dtype = {}) {
    return set(table_.extra_roundings, count).set(table_.rounding_dtype, dtype).because(reason);
  }
  Kernel& looser_bound(double factor, const char* reason) {
    return set(table_.error_factor, factor).because(reason);
  }

  /// Excuses the simulator's findings of one kind, in one device function and buffer.
  Kernel& waive(const char* kind, const char* function, const char* buffer, const char* reason) {
    const kg_waiver waiver{sizeof waiver, 0, kind, function, buffer, reason};
    detail::append<const kg_waiver*>(waivers_, detail::keep(waiver), table_.waivers, table_.waiver_count);
    return *this;
  }

  /// `function` throws kg::Unsupported for a case or configuration that the kernel cannot take.
  Kernel& supports(Function function) {
    supports_ = function;
    table_.supports = [](const kg_kernel* self, const kg_call* call, kg_message* why) {
      return guarded(why, [&] { of(self).supports_(Call(*call)); });
    };
    return *this;
  }

  Kernel& workspace(std::size_t (*bytes)(const Call&)) {
    workspace_ = bytes;
    table_.workspace = [](const kg_kernel* self, const kg_call* call, std::uint64_t* size, kg_message* why) {
      return guarded(why, [&] { *size = of(self).workspace_(Call(*call)); });
    };
    return *this;
  }

  /// Untimed set-up: a `State` is constructed from the Call, and read with Call::state<State>().
  template <class State>
  Kernel& prepare() {
    table_.prepare = [](const kg_kernel*, const kg_call* call, void** state, kg_message* why) {
      return guarded(why, [&] { *state = new State(Call(*call)); });
    };
    table_.release = [](const kg_kernel*, void* state) { delete static_cast<State*>(state); };
    return *this;
  }

  /// The file is compiled again for each distinct set of definitions, and those builds are what runs.
  Kernel& per_case(void (*define)(const Call&, Definitions&)) {
    define_ = define;
    table_.instance = [](const kg_kernel* self, const kg_call* call, kg_message* out, kg_message* why) {
      return guarded(why, [&] {
        Definitions definitions;
        of(self).define_(Call(*call), definitions);
        if (definitions.text().size() >= out->capacity) throw Failure("the definitions are too long");
        answer(out, KG_OK, definitions.text().c_str());
      });
    };
    return *this;
  }

 private:
  static const Kernel& of(const kg_kernel* table) { return *static_cast<const Kernel*>(table->user); }

  /// An error of the runtime outranks whatever the launcher threw, and must not be left for the next call.
  void run(const Call& call) const {
    try {
      launch_(call);
    } catch (...) {
      detail::throw_last_error();
      if (const auto translate = detail::exception_translator()) translate();
      throw;
    }
    detail::throw_last_error();
  }

  template <class T>
  Kernel& set(T& field, T value) {
    field = value;
    return *this;
  }

  Kernel& trait(std::uint32_t bits) { return set(table_.traits, table_.traits | bits); }

  Kernel& because(const char* reason) {
    const char* earlier = table_.accuracy_reason;
    return set(table_.accuracy_reason,
               earlier != nullptr ? detail::keep_text(std::string(earlier) + "; " + reason) : reason);
  }

  Kernel& needs(std::int32_t kind, const char* subject, std::int64_t amount = 0, const char* text = nullptr,
                double low = 0, double high = 0) {
    const kg_precondition need{sizeof need, kind, subject, amount, low, high, text};
    detail::append<const kg_precondition*>(preconditions_, detail::keep(need), table_.preconditions,
                                           table_.precondition_count);
    return *this;
  }

  kg_kernel table_{sizeof(kg_kernel)};
  std::vector<const kg_tunable*> tunables_;
  std::vector<const kg_precondition*> preconditions_;
  std::vector<const kg_waiver*> waivers_;
  Function launch_ = nullptr;
  Function supports_ = nullptr;
  std::size_t (*workspace_)(const Call&) = nullptr;
  void (*define_)(const Call&, Definitions&) = nullptr;
};

}  // namespace kg
