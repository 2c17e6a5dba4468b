// The families of instructions, one to a file, and the few operations that others build on.
#pragma once

#include "emu/ptx/decoding.hpp"
#include "emu/ptx/warp.hpp"

namespace kg::ptx {

Family integer_instructions();
Family bit_instructions();
Family video_instructions();
Family float_instructions();
Family comparisons();
Family conversions();
Family moves();
Family loads_and_stores();
Family atomics();
Family control_instructions();
Family warp_instructions();
Family barrier_instructions();
Family mbarrier_instructions();
Family async_copies();
Family tensor_map_instructions();
Family matrix_moves();
Family mma_instructions();
Family wgmma_instructions();

inline constexpr Family (*kFamilies[])() = {integer_instructions,
                                            bit_instructions,
                                            video_instructions,
                                            float_instructions,
                                            comparisons,
                                            conversions,
                                            moves,
                                            loads_and_stores,
                                            atomics,
                                            control_instructions,
                                            warp_instructions,
                                            barrier_instructions,
                                            mbarrier_instructions,
                                            async_copies,
                                            tensor_map_instructions,
                                            matrix_moves,
                                            mma_instructions,
                                            wgmma_instructions};

enum class Logic : U8 { And, Or, Xor };

Execute logic(Logic operation, bool is_wide);
Execute adder(bool is_wide);
Execute mover(bool is_wide);
/// From 32 bits to 64, or the other way.
Execute resizer(bool widens, bool is_signed);
/// Takes the value for true, that for false, and a predicate.
Execute selector(bool is_wide);
/// Modifiers::value is the Comparison.
Execute comparer(Type type);
/// Bits for the outcomes in which a comparison holds.
enum Comparison : U8 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
U32 take_comparison(Decoding& decoding);

Execute storer(Type element);
/// Such as %tid.x. It refuses any other name.
Operand special_register(Decoding& decoding, std::string_view name);
/// Takes the semantics and the scope of an access or a fence.
device::AccessFlags take_memory_order(Decoding& decoding);

// Forms of instructions that another file decodes.

void decode_float_arithmetic(Decoding& decoding, Type type);
void decode_approximate(Decoding& decoding, Type type);
void decode_warp_barrier(Decoding& decoding);
void decode_arrival_after_copies(Decoding& decoding);
void decode_async_store(Decoding& decoding);
void decode_tensor_copy(Decoding& decoding);
void decode_matrix_transfer(Decoding& decoding);
/// For what has no effect that a kernel could see.
void decode_nothing(Decoding& decoding);

}  // namespace kg::ptx
