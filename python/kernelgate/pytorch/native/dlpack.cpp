// PyTorch's table for DLPack, with the emulated device's streams and the device type that its vendor has.
#include <ATen/dlpack.h>

#include <cstdint>

extern "C" std::int64_t kernelgate_current_stream();

namespace kg::pytorch {
namespace {

DLPackExchangeAPI original, adapted;
DLDeviceType vendor_type = kDLCUDA;

void give_out(DLTensor& tensor) {
  if (tensor.device.device_type == kDLCUDA) tensor.device.device_type = vendor_type;
}

void take_in(DLTensor& tensor) {
  if (tensor.device.device_type == vendor_type) tensor.device.device_type = kDLCUDA;
}

int allocate(DLTensor* prototype, DLManagedTensorVersioned** out, void* context,
             void (*set_error)(void*, const char*, const char*)) {
  DLTensor own = *prototype;
  take_in(own);
  const int error = original.managed_tensor_allocator(&own, out, context, set_error);
  if (error == 0) give_out((*out)->dl_tensor);
  return error;
}

int share(void* object, DLManagedTensorVersioned** out) {
  const int error = original.managed_tensor_from_py_object_no_sync(object, out);
  if (error == 0) give_out((*out)->dl_tensor);
  return error;
}

int lend(void* object, DLTensor* out) {
  const int error = original.dltensor_from_py_object_no_sync(object, out);
  if (error == 0) give_out(*out);
  return error;
}

int adopt(DLManagedTensorVersioned* tensor, void** object) {
  take_in(tensor->dl_tensor);
  return original.managed_tensor_to_py_object_no_sync(tensor, object);
}

int current_stream(DLDeviceType, std::int32_t, void** stream) {
  *stream = reinterpret_cast<void*>(kernelgate_current_stream());
  return 0;
}

}  // namespace

extern "C" DLPackExchangeAPI* kernelgate_adapt_dlpack(const DLPackExchangeAPI* given, bool is_amd) {
  vendor_type = is_amd ? kDLROCM : kDLCUDA;
  original = *given;
  adapted = {original.header, allocate, share, adopt, lend, current_stream};
  return &adapted;
}

/// For the tensor in a capsule, as it leaves PyTorch or enters it.
extern "C" void kernelgate_adapt_capsule(void* managed, bool is_versioned, bool leaves) {
  DLTensor& tensor = is_versioned ? static_cast<DLManagedTensorVersioned*>(managed)->dl_tensor
                                  : static_cast<DLManagedTensor*>(managed)->dl_tensor;
  (leaves ? give_out : take_in)(tensor);
}

}  // namespace kg::pytorch
