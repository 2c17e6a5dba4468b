#include "check/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <kernelgate/generator.hpp>

#include "cases/limits.hpp"
#include "check/outcome.hpp"

namespace kg::check {
namespace {

using loader::field_text;

/// Throws the first finding, with those in other places below it.
void throw_findings(const loader::Device& device, std::set<std::string>& notes) {
  if (device.services().next_finding == nullptr) return;
  constexpr std::size_t kMostInFull = 4;
  std::optional<CaseOutcome> failure;
  std::string unmodelled;
  for (kg_finding found{sizeof found}; device.services().next_finding(&found) != 0; found = {sizeof found}) {
    const std::string kind = field_text(found.kind);
    const std::string title = field_text(found.title);
    const std::string detail = field_text(found.detail);
    const std::string where = field_text(found.where);
    const std::string place = fmt::format("{}\n{}\n{}\n{}", kind, title, where, field_text(found.callers));
    if (found.status == KG_OK) {
      notes.insert(detail);
    } else if (found.status == KG_UNSUPPORTED) {
      if (unmodelled.empty()) unmodelled = CaseOutcome{.title = title, .detail = detail}.reason();
    } else if (!failure) {
      failure = {Status::kFail, results::parse_check_kind(kind), title, detail, where};
      failure->device_check = kind;
      failure->finding_places = {place};
    } else if (std::ranges::none_of(failure->finding_places, std::bind_front(is_same_place, place))) {
      failure->finding_places.push_back(place);
      failure->detail += failure->finding_places.size() <= kMostInFull
                             ? fmt::format("\nalso {}: {}", title, detail)
                             : fmt::format("\nalso {} at {}", title, where);
    }
  }
  if (failure) throw Stop(*failure);
  if (!unmodelled.empty()) throw not_run(Status::kUnsupported, unmodelled);
}

/// The harness has its own memory by the time that it calls a kernel, so running out then is the kernel's
/// failure.
loader::CallError as_kernels_error(const loader::CallError& error) {
  if (error.status() != KG_OUT_OF_MEMORY) return error;
  return {KG_ERROR, std::string("the kernel ran out of memory: ") + error.what()};
}

/// As loader::call, for one of the kernel's own functions.
template <class Function, class... Args>
void call_kernel(Function function, Args... args) {
  try {
    loader::call(function, args...);
  } catch (const loader::CallError& error) {
    if (error.status() == KG_UNSUPPORTED) throw Refusal(error.what());
    throw as_kernels_error(error);
  }
}

/// Addresses as poorly aligned as the real ones may be, for calls that come before any memory.
Addresses placeholders(const cases::Problem& problem) {
  Addresses addresses;
  for (const cases::Buffer& buffer : problem.buffers) {
    const std::uintptr_t base = (addresses.size() + 1) << 54;
    addresses.push_back(reinterpret_cast<char*>(base + buffer.alignment + buffer.misalignment));
  }
  return addresses;
}

}  // namespace

Launcher::Launcher(const Context& context, const loader::Kernel& kernel, const cases::Problem& problem,
                   const TunableValues& config)
    : context_(context), kernel_(&kernel), problem_(problem) {
  const kg_device_info& device = context.device.info();
  for (const cases::Tensor& tensor : problem.tensors) {
    kg_tensor& view =
        arguments_.emplace_back(kg_argument{tensor.name.c_str(), tensor.view(nullptr), tensor.role}).tensor;
    view.device_type = device.device_type;
    view.device_id = device.index;
  }
  for (const cases::Scalar& scalar : problem.attributes) attributes_.push_back(scalar.view());
  for (const std::int64_t value : config) config_texts_.push_back(std::to_string(value));
  for (std::size_t i = 0; i < config.size(); ++i) {
    config_.push_back({kernel.tunables[i].name.c_str(), KG_VALUE_INTEGER, 0, config[i],
                       static_cast<double>(config[i]), config_texts_[i].c_str()});
  }
  call_ = {.size = sizeof call_,
           .argument_count = static_cast<std::uint32_t>(arguments_.size()),
           .arguments = arguments_.data(),
           .attributes = attributes_.data(),
           .config = config_.data(),
           .attribute_count = static_cast<std::uint32_t>(attributes_.size()),
           .config_count = static_cast<std::uint32_t>(config_.size()),
           .device = &device,
           .stream = context.device.stream()};
  bind(placeholders(problem), nullptr);
}

Launcher::~Launcher() {
  if (prepared_ && kernel_->table.release != nullptr) kernel_->table.release(kernel_->self, call_.state);
}

std::string Launcher::refusal() {
  if (kernel_->table.supports == nullptr) return "";
  loader::Message why;
  const kg_status status = kernel_->table.supports(kernel_->self, &call_, why.get());
  if (status == KG_OK) return "";
  if (status != KG_UNSUPPORTED) throw as_kernels_error({status, why.text()});
  return why.text().empty() ? "declined by the kernel, with no reason" : why.text();
}

std::string Launcher::definitions() const {
  loader::Message lines;
  call_kernel(kernel_->table.instance, kernel_->self, &call_, lines.get());
  return lines.text();
}

void Launcher::prepare() {
  if (kernel_->table.instance != nullptr) kernel_ = &context_.instantiate(*kernel_, definitions());
  const kg_kernel& table = kernel_->table;
  if (table.workspace != nullptr) call_kernel(table.workspace, kernel_->self, &call_, &call_.workspace_bytes);
  if (table.prepare == nullptr) return;
  call_kernel(table.prepare, kernel_->self, &call_, &call_.state);
  prepared_ = true;
}

void Launcher::bind(const Addresses& buffers, void* workspace) {
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    arguments_[i].tensor.data = buffers[problem_.tensors[i].buffer] + problem_.tensors[i].start;
  }
  call_.workspace = workspace;
}

void Launcher::launch() const { call_kernel(kernel_->table.launch, kernel_->self, &call_); }

void Launcher::deliver() const {
  if (kernel_->table.deliver == nullptr) return;
  run([this] {
    try {
      loader::call(kernel_->table.deliver, kernel_->self, &call_);
    } catch (const loader::CallError& error) {
      if (error.status() != KG_ERROR) throw;
      throw fault(CheckKind::kGuard, "write out of bounds", error.what());
    }
  });
}

void Launcher::watch(std::uint64_t seed) const {
  const kg_watch next{sizeof next,
                      call_.argument_count,
                      call_.arguments,
                      call_.workspace,
                      call_.workspace_bytes,
                      seed,
                      kernel_->table.waivers,
                      kernel_->table.waiver_count};
  loader::call_optional(context_.device.services().watch, &next);
}

void Launcher::run(const std::function<void()>& work) const {
  std::exception_ptr first;
  try {
    work();
  } catch (const loader::CallError&) {
    first = std::current_exception();
  }
  try {
    context_.device.finish();
  } catch (const loader::CallError& error) {
    if (!first || error.status() == KG_DEVICE_LOST) first = std::make_exception_ptr(as_kernels_error(error));
  }
  throw_findings(context_.device, notes_);
  if (first) std::rethrow_exception(first);
}

std::vector<TunableValues> supported_configs(const Context& context, const loader::Kernel& kernel,
                                             const cases::Problem& problem, std::size_t most,
                                             std::uint64_t shuffle) {
  std::string reason = cases::why_excluded(kernel, problem);
  if (!reason.empty()) throw Stop(unsupported(SkipCause::kDeclared, reason));
  const std::vector<TunableValues> all = all_configs(kernel);
  std::vector<TunableValues> taken;
  for (std::size_t i = 0; i < all.size() && taken.size() < most; ++i) {
    const TunableValues& config = all[shuffle == 0 ? i : permuted(shuffle, i, all.size())];
    const std::string refusal = Launcher(context, kernel, problem, config).refusal();
    if (refusal.empty()) taken.push_back(config);
    if (reason.empty()) reason = refusal;
  }
  if (taken.empty()) throw Stop(unsupported(SkipCause::kRefused, reason));
  return taken;
}

}  // namespace kg::check
