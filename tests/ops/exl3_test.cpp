// The reference against values that exllamav3 1.4.1's kernels give. `check` then holds every kernel to the
// reference, bit for bit.
#include "exl3.hpp"

#include <gtest/gtest.h>

#include <boost/crc.hpp>

namespace kg::suites::exl3 {
namespace {

std::uint32_t crc_of(std::span<const std::uint16_t> words) {
  boost::crc_32_type crc;
  for (const std::uint16_t word : words) {
    crc.process_byte(word & 0xFF);
    crc.process_byte(word >> 8);
  }
  return crc.checksum();
}

std::uint32_t crc_of_matrix(int book, int bits) {
  constexpr int kRows = 32;
  constexpr int kColumns = 128;
  std::vector<std::uint16_t> matrix;
  std::uint32_t count = 0;
  for (int row = 0; row < kRows; row += kTile) {
    std::vector<std::uint16_t> words(kColumns * bits);
    for (std::uint16_t& word : words) word = ++count * 2654435761U >> 16;
    const std::vector<std::uint16_t> rows = reconstruct(words, book, bits);
    matrix.insert(matrix.end(), rows.begin(), rows.end());
  }
  return crc_of(matrix);
}

TEST(Exl3, FirstAndLastCodes) {
  const std::array<std::uint16_t, 3> known[] = {
      {0x3A25, 0xBB5B, 0xB110}, {0x3F60, 0x304E, 0x3ACD}, {0xC2E8, 0x3921, 0xB936}};
  for (int book = 0; book < 3; ++book) {
    EXPECT_EQ((std::array{value(book, 0), value(book, 1), value(book, 0xFFFF)}), known[book])
        << "book " << book;
  }
}

TEST(Exl3, WholeCodebooks) {
  EXPECT_EQ(crc_of(codebook(0)), 0x4C83D524U);
  EXPECT_EQ(crc_of(codebook(1)), 0xD2D13C52U);
  EXPECT_EQ(crc_of(codebook(2)), 0x2BDF05C5U);
}

TEST(Exl3, ReconstructedMatrices) {
  EXPECT_EQ(crc_of_matrix(0, 4), 0xDC59537DU);
  EXPECT_EQ(crc_of_matrix(1, 3), 0xB449A940U);
  EXPECT_EQ(crc_of_matrix(2, 5), 0x74DF096DU);
}

}  // namespace
}  // namespace kg::suites::exl3
