// The intrinsics that are compared with hardware, over the variables of intrinsics.cu. Whoever includes
// this defines CLOSE(relative tolerance, absolute tolerance, expression).
#define EXACT(...) CLOSE(0, 0, __VA_ARGS__)
#define PACKED(name) EXACT(__v##name##4(a, b)) EXACT(__v##name##2(a, b))
#define ROUNDED(name, ...) \
  EXACT(name##_rn(__VA_ARGS__)) EXACT(name##_rz(__VA_ARGS__)) EXACT(name##_ru(__VA_ARGS__)) EXACT(name##_rd(__VA_ARGS__))
#define UNARY(name) EXACT(name(h)) EXACT(name(p))
#define BINARY(name) EXACT(name(h, g)) EXACT(name(p, q))
#define TERNARY(name) EXACT(name(h, g, f)) EXACT(name(p, q, r))
#define APPROXIMATE(name) CLOSE(0x1p-10, 0x1p-24, name(h.x)) CLOSE(0x1p-7, 1e-38, name(p.x))
#define ATOMIC(name, start, ...) EXACT(after(cell, start, [&](auto* at) { name(at, __VA_ARGS__); }))

// Integers.
EXACT(__popc(a)) EXACT(__popcll(u)) EXACT(__clz(i)) EXACT(__clzll(l)) EXACT(__ffs(i)) EXACT(__ffsll(l))
EXACT(__brev(a)) EXACT(__brevll(u)) EXACT(__fns(a, b % 32, k % 9)) EXACT(__byte_perm(a, b, c))
EXACT(__funnelshift_l(a, b, c)) EXACT(__funnelshift_r(a, b, c)) EXACT(__funnelshift_lc(a, b, c % 40))
EXACT(__funnelshift_rc(a, b, c % 40)) EXACT(__mulhi(i, j)) EXACT(__umulhi(a, b)) EXACT(__mul64hi(l, m))
EXACT(__umul64hi(u, v)) EXACT(__mul24(i, j)) EXACT(__umul24(a, b)) EXACT(__hadd(i, j)) EXACT(__rhadd(i, j))
EXACT(__uhadd(a, b)) EXACT(__urhadd(a, b)) EXACT(__sad(i, j, c)) EXACT(__usad(a, b, c))
EXACT(__dp4a(i, j, k)) EXACT(__dp4a(a, b, c)) EXACT(__dp2a_lo(i, j, k)) EXACT(__dp2a_hi(i, j, k))
EXACT(__dp2a_lo(a, b, c)) EXACT(__dp2a_hi(a, b, c)) EXACT(min(i, b)) EXACT(max(l, m)) EXACT(__vsadu4(a, b))
EXACT(__vneg4(a)) EXACT(__vneg2(a)) EXACT(__vabs4(a)) EXACT(__vabs2(a))

// Packed integers.
PACKED(add) PACKED(sub) PACKED(addss) PACKED(addus) PACKED(subss) PACKED(subus) PACKED(haddu) PACKED(avgu)
PACKED(cmpeq) PACKED(cmpne) PACKED(seteq) PACKED(setne) PACKED(maxs) PACKED(maxu) PACKED(mins) PACKED(minu)
PACKED(absdiffs) PACKED(absdiffu) PACKED(cmpgts) PACKED(cmpgtu) PACKED(cmpges) PACKED(cmpgeu) PACKED(cmplts)
PACKED(cmpltu) PACKED(cmples) PACKED(cmpleu) PACKED(setgts) PACKED(setgtu) PACKED(setges) PACKED(setgeu)
PACKED(setlts) PACKED(setltu) PACKED(setles) PACKED(setleu)

// Conversions and arithmetic in each rounding.
ROUNDED(__float2int, x) ROUNDED(__float2uint, x) ROUNDED(__float2ll, x) ROUNDED(__float2ull, x)
ROUNDED(__double2int, e) ROUNDED(__double2uint, e) ROUNDED(__double2ll, e) ROUNDED(__double2ull, e)
ROUNDED(__double2float, e) ROUNDED(__double2float, d) ROUNDED(__int2float, i) ROUNDED(__uint2float, a)
ROUNDED(__ll2float, l) ROUNDED(__ull2float, u) ROUNDED(__ll2double, l) ROUNDED(__ull2double, u)
ROUNDED(__fadd, x, y) ROUNDED(__fsub, x, y) ROUNDED(__fmul, x, y) ROUNDED(__fdiv, x, y) ROUNDED(__frcp, x)
ROUNDED(__fsqrt, x) ROUNDED(__fmaf, x, y, z)

// Other floats.
EXACT(__saturatef(x)) EXACT(__frsqrt_rn(x)) EXACT(fminf(x, y)) EXACT(fmaxf(x, y)) EXACT(min(x, y))
EXACT(max(d, e)) EXACT(__dadd_rn(d, e)) EXACT(__dsub_rn(d, e)) EXACT(__dmul_rn(d, e)) EXACT(__ddiv_rn(d, e))
EXACT(__drcp_rn(d)) EXACT(__dsqrt_rn(d)) EXACT(__fma_rn(d, e, e)) EXACT(__double2hiint(d))
EXACT(__double2loint(d)) EXACT(__hiloint2double(i, j))

// The hardware approximates these. The tolerances are relative, then absolute.
CLOSE(1e-6, 1e-37, rsqrtf(x)) CLOSE(1e-6, 1e-37, __fdividef(angle, y)) CLOSE(1e-6, 1e-37, __expf(x))
CLOSE(1e-6, 1e-37, __exp10f(x)) CLOSE(1e-6, 1e-37, rcbrtf(x)) CLOSE(1e-6, 1e-37, rhypotf(angle, size))
CLOSE(1e-6, 1e-37, norm3df(angle, size, 1)) CLOSE(1e-6, 1e-37, sinpif(x)) CLOSE(1e-6, 1e-37, cospif(x))
CLOSE(1e-6, 1e-37, erfinvf(angle / 3)) CLOSE(1e-6, 1e-37, normcdff(angle)) CLOSE(1e-6, 1e-6, __logf(x))
CLOSE(1e-6, 1e-6, __log2f(x)) CLOSE(1e-6, 1e-6, __log10f(x)) CLOSE(1e-6, 1e-6, __sinf(angle))
CLOSE(1e-6, 1e-6, __cosf(angle)) CLOSE(1e-6, 1e-6, __sinf(angle * 40000))
CLOSE(1e-6, 1e-6, __cosf(angle * 40000)) CLOSE(4e-6, 0, __powf(size, angle))
CLOSE(1e-5, 1e-6, __tanf(angle / 3))

// fp16 and bf16, two at a time.
BINARY(__hadd2) BINARY(__hsub2) BINARY(__hmul2) BINARY(__hadd2_rn) BINARY(__hadd2_sat) BINARY(__hsub2_sat)
BINARY(__hmul2_sat) BINARY(__hmax2) BINARY(__hmin2) BINARY(__hmax2_nan) BINARY(__hmin2_nan) BINARY(__heq2)
BINARY(__hne2) BINARY(__hlt2) BINARY(__hle2) BINARY(__hgt2) BINARY(__hge2) BINARY(__hequ2) BINARY(__hneu2)
BINARY(__hltu2) BINARY(__hleu2) BINARY(__hgtu2) BINARY(__hgeu2) BINARY(__hbeq2) BINARY(__hblt2)
BINARY(__hgt2_mask) BINARY(__h2div)

// With three operands.
TERNARY(__hfma2) TERNARY(__hfma2_sat) TERNARY(__hfma2_relu)

// With one.
UNARY(__hneg2) UNARY(__habs2) UNARY(__hisnan2) UNARY(h2ceil) UNARY(h2floor) UNARY(h2trunc) UNARY(h2rint)
UNARY(__low2float) UNARY(__high2float) UNARY(__lowhigh2highlow)

// Within one step of the type.
APPROXIMATE(hsqrt) APPROXIMATE(hrsqrt) APPROXIMATE(hrcp) APPROXIMATE(hexp) APPROXIMATE(hexp2)
APPROXIMATE(hexp10) APPROXIMATE(hlog) APPROXIMATE(hlog2) APPROXIMATE(hlog10) APPROXIMATE(hsin)
APPROXIMATE(hcos) APPROXIMATE(htanh)

// Their conversions.
ROUNDED(__float2half, x) ROUNDED(__half2short, h.x) ROUNDED(__half2ushort, h.x) ROUNDED(__half2int, h.x)
ROUNDED(__half2uint, h.x) ROUNDED(__half2ll, h.x) ROUNDED(__half2ull, h.x) ROUNDED(__int2half, i >> b % 32)
ROUNDED(__uint2half, a) ROUNDED(__ll2half, l) ROUNDED(__ull2half, u) ROUNDED(__short2half, a)
ROUNDED(__ushort2half, a) ROUNDED(__float2bfloat16, x) ROUNDED(__bfloat162short, p.x)
ROUNDED(__bfloat162ushort, p.x) ROUNDED(__bfloat162int, p.x) ROUNDED(__bfloat162uint, p.x)
ROUNDED(__bfloat162ll, p.x) ROUNDED(__bfloat162ull, p.x) ROUNDED(__int2bfloat16, i >> b % 32)
ROUNDED(__uint2bfloat16, a) ROUNDED(__ll2bfloat16, l) ROUNDED(__ull2bfloat16, u)
ROUNDED(__short2bfloat16, a) ROUNDED(__ushort2bfloat16, a)

// Pairs, operators and fp8.
EXACT(__double2half(e)) EXACT(__double2bfloat16(e)) EXACT(__hisinf(h.x)) EXACT(__hisinf(p.x))
EXACT(__half22float2(h)) EXACT(__bfloat1622float2(p)) EXACT(__floats2half2_rn(x, y))
EXACT(__floats2bfloat162_rn(x, y)) EXACT(__lows2half2(h, g)) EXACT(__highs2half2(h, g)) EXACT(h.x - g.x)
EXACT(p.x / q.x) EXACT(h.x != g.x) EXACT(h == g) EXACT(__nv_fp8_e4m3(x).__x) EXACT(__nv_fp8_e5m2(x).__x)
EXACT(__nv_fp8_e4m3(h.y).__x) EXACT(__nv_fp8x2_e5m2(g).__x)
EXACT(__nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3))
EXACT(__nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E5M2)) EXACT(__half(__nv_cvt_fp8_to_halfraw(a, __NV_E4M3)))
EXACT(__half(__nv_cvt_fp8_to_halfraw(a, __NV_E5M2)))

// Waves and blocks.
EXACT(__shfl_sync(all, a, j, width)) EXACT(__shfl_up_sync(all, a, b % 40, width))
EXACT(__shfl_down_sync(all, a, b % 40, width)) EXACT(__shfl_xor_sync(all, a, b % 40, width))
EXACT(__shfl_xor_sync(half_mask, d, 5)) EXACT(__shfl_down_sync(all, h, 3)) EXACT(__ballot_sync(all, a & 1))
EXACT(__ballot_sync(half_mask, a & 1)) EXACT(__any_sync(half_mask, a % 31 == 0))
EXACT(__all_sync(half_mask, a % 31 != 0)) EXACT(__uni_sync(all, a % 61 != 0))
EXACT(__match_any_sync(all, a % 5)) EXACT(__match_all_sync(half_mask, a % 31 != 0, &same))
EXACT(__reduce_add_sync(all, a)) EXACT(__reduce_add_sync(half_mask, i)) EXACT(__reduce_min_sync(all, i))
EXACT(__reduce_min_sync(all, a)) EXACT(__reduce_max_sync(all, i)) EXACT(__reduce_max_sync(all, a))
EXACT(__reduce_and_sync(half_mask, a | b | c)) EXACT(__reduce_or_sync(half_mask, a & b & c))
EXACT(__reduce_xor_sync(all, a)) EXACT(__syncthreads_count(a & 1)) EXACT(__syncthreads_or(a % 199 == 7))
EXACT(__syncthreads_and(a % 199 != 7))

// Atomics.
ATOMIC(atomicAdd, i, j) ATOMIC(atomicAdd, u, v) ATOMIC(atomicAdd, angle, size) ATOMIC(atomicAdd, d, e)
ATOMIC(atomicAdd, h, g) ATOMIC(atomicAdd, p, q) ATOMIC(atomicSub, a, b) ATOMIC(atomicExch, x, y)
ATOMIC(atomicMin, i, j) ATOMIC(atomicMax, a, b) ATOMIC(atomicMax, l, m) ATOMIC(atomicAnd, a, b)
ATOMIC(atomicOr, a, b) ATOMIC(atomicXor, u, v) ATOMIC(atomicInc, a % 4, b % 4)
ATOMIC(atomicDec, a % 4, b % 4) ATOMIC(atomicCAS, a % 2, b % 2, c)
