// Forced in front of every file that is compiled for AMD GPUs against HIP 5 or 6. Their headers take the
// wave width from a macro that clang 22 no longer defines.
#pragma once

#if !defined(__AMDGCN_WAVEFRONT_SIZE)
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
