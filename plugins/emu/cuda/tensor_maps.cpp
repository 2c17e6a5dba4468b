// Makes the descriptors of TMA, by the rules that the driver holds them to.
#include <cstring>

#include "emu/api/api.hpp"
#include "emu/ptx/tensor_map.hpp"

namespace kg::api {
namespace {

using ptx::TensorMap;

void require_map(const TensorMap* map, Address address) {
  require(card().major >= 9, "this card has no tensor maps", ErrorCode::NotSupported);
  require(map != nullptr && reinterpret_cast<Address>(map) % 64 == 0,
          "the tensor map is null, or not aligned to 64 bytes");
  require(address % 16 == 0, "the tensor is not aligned to 16 bytes");
}

}  // namespace

KG_API cuTensorMapEncodeTiled(TensorMap* map, unsigned type, unsigned rank, Address address,
                              const std::uint64_t* sizes, const std::uint64_t* strides,
                              const std::uint32_t* box, const std::uint32_t* steps, unsigned interleave,
                              unsigned swizzle, unsigned /*promotion*/, unsigned fills_nan) {
  return call(__func__, [&] {
    // tensormap.replace numbers the types in another order.
    constexpr std::uint8_t kTypes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};
    require_map(map, address);
    require(type < std::size(kTypes) && interleave <= 2 && swizzle <= 3 && fills_nan <= 1,
            "there is no such type or mode");
    require(rank >= 1 && rank <= TensorMap::kMostRank, "the rank is not from 1 to 5");
    TensorMap made{.address = address,
                   .last_dimension = static_cast<std::uint8_t>(rank - 1),
                   .element_type = kTypes[type],
                   .interleave = static_cast<std::uint8_t>(interleave),
                   .swizzle = static_cast<std::uint8_t>(swizzle),
                   .fills_nan = static_cast<std::uint8_t>(fills_nan)};
    for (unsigned d = 0; d < rank; ++d) {
      require((&given(sizes))[d] - 1 <= UINT32_MAX, "a size is not from 1 to 2^32");
      require((&given(box))[d] - 1 < 256 && (&given(steps))[d] - 1 < 8,
              "a side of the box is not from 1 to 256, or a step from 1 to 8");
      made.sizes[d] = std::min<std::uint64_t>(sizes[d], UINT32_MAX);
      made.box[d] = box[d];
      made.steps[d] = steps[d];
      if (d + 1 == rank) break;
      require((&given(strides))[d] % 16 == 0 && strides[d] >> 40 == 0,
              "a stride is no multiple of 16 bytes under 2^40");
      made.strides[d] = strides[d];
    }
    const ptx::Type element = made.type().value_or(ptx::kB32);
    const unsigned row_bytes = box[0] * element.bytes();
    require(interleave != 0 || row_bytes % 16 == 0, "a row of the box is no multiple of 16 bytes");
    require(interleave != 0 || swizzle == 0 || row_bytes <= 16U << swizzle,
            "a row of the box is wider than the swizzle");
    require(fills_nan == 0 || !element.is_integer(), "integers cannot be filled with NaN");
    *map = made;
  });
}

KG_API cuTensorMapReplaceAddress(TensorMap* map, Address address) {
  return call(__func__, [&] {
    require_map(map, address);
    map->address = address;
  });
}

}  // namespace kg::api
