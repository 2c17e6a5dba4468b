// The rest of the functions of libcudart and libcuda. They exist so that any program loads, and a call of one
// gives no verdict. The build makes the list from unsupported.txt.
#include "emu/api/api.hpp"

namespace kg::api {

#define KG_CUDA_UNSUPPORTED(name) \
  KG_API name() { return refuse_call(__func__); }
#include "cuda_unsupported.inc"

// It only fills in a struct, and the constructors of global textures call it.
KG_EXPORT ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

}  // namespace kg::api
