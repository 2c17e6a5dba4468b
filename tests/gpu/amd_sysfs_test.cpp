// Against a tree laid out as the amdgpu and amdkfd drivers document theirs.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "gpu/amd/sysfs.hpp"

namespace kg::amd {
namespace {

class AmdSysfs : public testing::Test {
 protected:
  AmdSysfs() {
    write(nodes + "0/properties", "cpu_cores_count 64\nsimd_count 0\nlocation_id 0\ndomain 0\n");
    write(nodes + "0/caches/0/properties", "level 3\nsize 32768\n");
    write(nodes + "1/properties", "simd_count 1216\nlocation_id 49408\ndomain 0\n");
    write(nodes + "1/gpu_id", "4242\n");
    write(nodes + "1/caches/0/properties", "level 2\nsize 4096\n");
    write(nodes + "1/caches/1/properties", "sibling_map 1,0,1\nlevel 3\nsize 262144\n");
  }
  ~AmdSysfs() override { std::filesystem::remove_all(root); }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  }
  Sysfs card() const { return Sysfs("0000:c1:00.0", root); }

  const std::filesystem::path root = testing::TempDir() + "sysfs-" + std::to_string(getpid());
  const std::string nodes = "class/kfd/kfd/topology/nodes/";
  const std::string sensors = "bus/pci/devices/0000:c1:00.0/hwmon/hwmon3/";
};

TEST_F(AmdSysfs, FindsTheCacheBehindTheL2OfItsOwnCard) {
  EXPECT_EQ(card().level3_bytes(), 256U << 20);
  EXPECT_EQ(Sysfs("0000:c2:00.0", root).level3_bytes(), 0U);
  EXPECT_EQ(Sysfs("0000:00:00.0", root).level3_bytes(), 0U) << "the CPU's node has this address";
}

TEST_F(AmdSysfs, ReadsClockAndThrottling) {
  write(sensors + "freq1_input", "2100000000\n");
  write(sensors + "power1_cap", "750000000\n");
  write(sensors + "power1_input", "400000000\n");
  EXPECT_EQ(card().clock_mhz(), 2100);
  EXPECT_EQ(card().throttled(), "");
  write(sensors + "power1_input", "749000000\n");
  EXPECT_EQ(card().throttled(), "power cap");
  write(sensors + "temp2_crit", "100000\n");
  write(sensors + "temp2_input", "101000\n");
  EXPECT_EQ(card().throttled(), "temperature");
}

TEST_F(AmdSysfs, CountsOnlyProcessesWithMemoryOnThisCard) {
  write("class/kfd/kfd/proc/10/vram_4242", "4096\n");
  write("class/kfd/kfd/proc/11/vram_4242", "0\n");
  write("class/kfd/kfd/proc/11/vram_7", "4096\n");
  EXPECT_EQ(card().processes(), 1);
}

TEST_F(AmdSysfs, KnowsNothingWhereThereIsNoTree) {
  const Sysfs absent("0000:c1:00.0", root / "absent");
  EXPECT_EQ(absent.level3_bytes(), 0U);
  EXPECT_EQ(absent.clock_mhz(), 0);
  EXPECT_EQ(absent.processes(), 0);
  EXPECT_EQ(absent.unique_id(), "");
}

}  // namespace
}  // namespace kg::amd
